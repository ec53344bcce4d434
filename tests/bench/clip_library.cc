#include "tests/bench/clip_library.h"

#include <cmath>
#include <random>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "server/library/library.h"
#include "server/model/error.h"

namespace pegbar::bench {
namespace {

using model::Text;

constexpr int kClipsInCommit = 250;
constexpr int kSkeletons = 12;
constexpr size_t kTags = 300;
constexpr size_t kAuthors = 60;
constexpr size_t kDescriptionWords = 8000;

// A different made-up word for each number.
std::string Coined(size_t number) {
  constexpr std::string_view kConsonants = "bcdfghklmnprstvw";
  constexpr std::string_view kVowels = "aeiou";
  std::string word;
  for (number = number * 37 + 80; number > 0; number /= 80) {
    word += {kConsonants[number % 16], kVowels[number / 16 % 5]};
  }
  return word;
}

class Generator {
 public:
  explicit Generator(ClipLibrary& library) : library_(library) {}

  static void AddSkeletons(v1::CommitRequest& request) {
    for (int i = 0; i < kSkeletons; ++i) {
      v1::DataBlock& block =
          *request.add_edits()->mutable_create_data_block()->mutable_data_block();
      block.set_name(Text("rig", i));
      for (int joint = 0; joint < 2 + i; ++joint) {
        v1::Joint& added = *block.mutable_skeleton()->add_joints();
        added.set_name(Text("joint", joint));
        if (joint > 0) added.set_parent(joint - 1);
      }
    }
  }

  void AddClip(v1::CommitRequest& request) {
    const std::string id = library_.ids.emplace_back(model::NewId());
    v1::DataBlock& block = *request.add_edits()->mutable_create_data_block()->mutable_data_block();
    block.set_id(id);
    Describe(block);
    block.mutable_animation()->mutable_rate()->set_numerator(std::array{30, 24, 60, 120}[Zipf(4)]);
    block.mutable_animation()->mutable_rate()->set_denominator(1);
    v1::CreateSlot& slot = *request.add_edits()->mutable_create_slot();
    slot.set_animation(id);
    slot.mutable_slot()->mutable_skeleton()->set_data_block(Text("rig", Zipf(kSkeletons)));
    v1::CreateLayer& layer = *request.add_edits()->mutable_create_layer();
    layer.set_animation(id);
    layer.mutable_layer()->set_name("Base");
    v1::SetKeys& set = *request.add_edits()->mutable_set_keys();
    set.mutable_channel()->set_animation(id);
    set.mutable_channel()->set_layer("Base");
    set.mutable_channel()->set_path(model::JointPath("joint0") + ".location");
    set.mutable_keys()->add_frames(0);
    set.mutable_keys()->add_frames(static_cast<double>(10 + random_() % 600));
    for (int i = 0; i < 6; ++i) set.mutable_keys()->add_values(static_cast<float>(random_() % 99));
    if (random_() % 4 != 0) return;
    v1::Publish& publish = *request.add_edits()->mutable_publish();
    publish.set_data_block(id);
    publish.set_status(static_cast<v1::VersionStatus>(1 + random_() % 2));
  }

 private:
  // Below `count`, with each number about as likely as its inverse.
  size_t Zipf(size_t count) {
    const double share = static_cast<double>(random_()) / 0x1p32;
    return static_cast<size_t>(std::pow(static_cast<double>(count + 1), share)) - 1;
  }

  void Describe(v1::DataBlock& block) {
    const std::string& character = characters_[Zipf(characters_.size())];
    const std::string& action = actions_[Zipf(actions_.size())];
    std::string manner = manners_[random_() % manners_.size()];
    manner[0] = absl::ascii_toupper(manner[0]);
    const std::string stem = Text(character, "_", action, manner);
    block.set_name(Text(stem, "_", absl::Dec(++takes_[stem], absl::kZeroPad3)));
    v1::Info& info = *block.mutable_info();
    info.set_catalogue(Text(character, "/", action));
    info.set_author(Text("animator ", Coined(Zipf(kAuthors))));
    std::set<std::string> tags;
    for (size_t i = 1 + random_() % 4; i > 0; --i) tags.insert(Coined(100 + Zipf(kTags)));
    for (const std::string& tag : tags) {
      info.add_tags(tag);
      ++library_.clips_by_tag[tag];
    }
    for (size_t i = random_() % 9; i > 0; --i) {
      *info.mutable_description() += Coined(500 + Zipf(kDescriptionWords)) + " ";
    }
  }

  ClipLibrary& library_;
  const std::vector<std::string> characters_ = Characters();
  const std::vector<std::string> actions_ = Actions();
  const std::vector<std::string> manners_ = Manners();
  std::map<std::string, int> takes_;
  std::mt19937 random_{1};
};

}  // namespace

std::vector<std::string> Characters() {
  return absl::StrSplit(
      "hero villager soldier knight archer wizard goblin zombie robot child elder merchant guard "
      "thief dragon horse wolf spider giant pirate dancer boxer pilot queen ghost farmer",
      ' ');
}

std::vector<std::string> Actions() {
  return absl::StrSplit(
      "walk idle sprint jump attack turn crouch climb fall land swim crawl dodge block punch kick "
      "throw catch push pull lift carry stand sleep wave point cheer stumble recover reload slide "
      "vault roll salute gesture drink limp sneak strafe celebrate",
      ' ');
}

std::vector<std::string> Manners() {
  return absl::StrSplit(
      "left right forward backward slow fast tired angry happy injured heavy light start stop loop "
      "short long nervous proud uphill downhill armed relaxed careful",
      ' ');
}

const ClipLibrary& ClipLibraryOf(const Settings& settings, int count) {
  static std::map<int, ClipLibrary> made;
  const auto [at, is_new] = made.try_emplace(count);
  ClipLibrary& clips = at->second;
  if (!is_new) return clips;
  clips.folder = settings.kept / Text(count);
  const auto library = Must(library::Library::Open(clips.folder, size_t{64} << 20));
  Generator generator(clips);
  v1::CommitRequest request;
  Generator::AddSkeletons(request);
  for (int clip = 1; clip <= count; ++clip) {
    generator.AddClip(request);
    if (clip % kClipsInCommit != 0 && clip < count) continue;
    Must(library->Commit({"bench"}, request));
    request.Clear();
  }
  return clips;
}

}  // namespace pegbar::bench
