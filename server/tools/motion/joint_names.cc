#include "server/tools/motion/joint_names.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"

namespace pegbar::tools {
namespace {

using Words = std::vector<std::string>;

constexpr std::array<std::string_view, 2> kSideWords[] = {
    {"left", "right"}, {"l", "r"}, {"lf", "rt"}};

// Each list has a space on both sides of every entry, and an entry is one word
// or two run together.
constexpr std::string_view kFingerWords[] = {" thumb ", " index pointer ", " middle mid ", " ring ",
                                             " pinky pinkie little "};
// The first that fits counts.
constexpr std::pair<Bone, std::string_view> kBoneWords[] = {
    {Bone::kHelper,
     " twist roll ik fk ctrl ctl control pole target nub end "
     "site tip helper mch org tweak attach "
     "socket footsteps corrective correctiveroot share heel "
     "metacarpal carpal palm inhand "
     "metatarsal metatarsals "},
    {Bone::kToe, " toe toes toebase ball "},
    {Bone::kFoot, " foot ankle "},
    {Bone::kShin, " shin calf knee lowleg lowerleg leglower tibia "},
    {Bone::kThigh, " thigh upleg upperleg legupper femur "},
    {Bone::kLeg, " leg "},
    {Bone::kFinger, " finger "},
    {Bone::kHand, " hand wrist "},
    {Bone::kForearm, " forearm lowarm lowerarm armlower elbow radius "},
    {Bone::kUpperArm, " upperarm uparm armupper humerus "},
    {Bone::kArm, " arm "},
    {Bone::kCollar, " collar clavicle collarbone "},
    {Bone::kShoulder, " shoulder shldr "},
    {Bone::kHead, " head "},
    {Bone::kNeck, " neck "},
    {Bone::kPelvis, " hips hip pelvis "},
    {Bone::kSpine, " spine chest abdomen ab torso waist lowerback upperback thorax "},
};

bool IsLetter(char c) { return absl::ascii_isalpha(c) || !absl::ascii_isascii(c); }

// Splits at punctuation, around numbers, and before a capital that starts a
// word.
std::vector<std::string_view> Split(std::string_view text) {
  std::vector<std::string_view> words;
  for (size_t start = 0, end = 1; start < text.size(); start = end++) {
    if (absl::ascii_isdigit(text[start])) {
      while (end < text.size() && absl::ascii_isdigit(text[end])) ++end;
    } else if (IsLetter(text[start])) {
      for (; end < text.size() && IsLetter(text[end]); ++end) {
        const bool lower_follows = end + 1 < text.size() && absl::ascii_islower(text[end + 1]);
        if (absl::ascii_isupper(text[end]) && (absl::ascii_islower(text[end - 1]) || lower_follows))
          break;
      }
    } else {
      continue;
    }
    words.push_back(text.substr(start, end - start));
  }
  return words;
}

// The side, and the word for the other one.
std::pair<int, std::string_view> SideOf(std::string_view word) {
  const std::string lower = absl::AsciiStrToLower(std::string(word));
  for (const auto& pair : kSideWords) {
    for (const int side : {0, 1}) {
      if (lower == pair[side]) return {side, pair[1 - side]};
    }
  }
  return {kNoSide, ""};
}

bool IsListed(const std::string& word, std::string_view list) {
  return list.find(" " + word + " ") != std::string_view::npos;
}

bool Has(const Words& words, std::string_view list) {
  for (size_t i = 0; i < words.size(); ++i) {
    if (IsListed(words[i], list) || (i > 0 && IsListed(words[i - 1] + words[i], list))) return true;
  }
  return false;
}

Bone BoneOf(const JointName& name) {
  for (const auto& [bone, list] : kBoneWords) {
    if (bone == Bone::kFinger && name.finger >= 0 && name.side != kNoSide) return bone;
    if (!Has(name.words, list)) continue;
    if (name.side == kNoSide) return bone < Bone::kFinger ? bone : Bone::kUnknown;
    if (bone == Bone::kPelvis) return Bone::kHip;
    return bone == Bone::kHelper || bone >= Bone::kFinger ? bone : Bone::kUnknown;
  }
  return Bone::kUnknown;
}

}  // namespace

JointName JointName::Of(std::string_view name) {
  JointName read;
  name.remove_prefix(name.find_last_of(":|/") + 1);
  for (const std::string_view each : Split(name)) {
    std::string word = absl::AsciiStrToLower(std::string(each));
    if (const int side = SideOf(word).first; side != kNoSide) {
      read.side = side;
      continue;
    }
    for (const int side : {0, 1}) {
      if (!word.starts_with(kSideWords[0][side])) continue;
      read.side = side;
      word.erase(0, kSideWords[0][side].size());
    }
    for (int finger = 0; finger < std::ssize(kFingerWords); ++finger) {
      if (IsListed(word, kFingerWords[finger])) read.finger = finger;
    }
    read.words.push_back(std::move(word));
  }
  read.bone = BoneOf(read);
  return read;
}

std::string JointName::Stem() const { return absl::StrJoin(words, ""); }

std::string WithSidesSwapped(std::string_view text) {
  std::string swapped;
  size_t copied = 0;
  for (const std::string_view word : Split(text)) {
    std::string other(SideOf(word).second);
    if (other.empty()) continue;
    if (absl::ascii_isupper(word.back())) absl::AsciiStrToUpper(&other);
    if (absl::ascii_isupper(word.front())) other[0] = absl::ascii_toupper(other[0]);
    const auto start = static_cast<size_t>(word.data() - text.data());
    swapped.append(text.substr(copied, start - copied)).append(other);
    copied = start + word.size();
  }
  return swapped.append(text.substr(copied));
}

}  // namespace pegbar::tools
