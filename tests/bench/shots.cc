#include <google/protobuf/text_format.h>

#include <algorithm>
#include <deque>
#include <random>

#include "server/model/error.h"
#include "tests/bench/benchmarks.h"
#include "tests/bench/exactness.h"
#include "tests/bench/player.h"

namespace pegbar::bench {
namespace {

using model::Text;

// Gathers one commit of Animations on the workload's skeleton.
class Builder {
 public:
  explicit Builder(const Workload& workload)
      : workload_(workload), skeleton_(workload.AddSkeleton(request_)) {}

  // Later calls add to it.
  std::string Animation() { return animation_ = Workload::AddAnimation(skeleton_, request_); }

  // As `pose_dense` has it, from one of the workload's layers.
  std::string DenseClip(int layer) {
    Animation();
    Layer("keys");
    workload_.AddKeys(Keying::kDense, layer, animation_, "keys", request_);
    return animation_;
  }

  void Layer(const std::string& name, const std::string& settings = "") {
    layer_ = name;
    Add(Text("create_layer { animation: '", animation_, "' layer { name: '", name, "' ", settings,
             " } }"));
  }

  void Strip(const std::string& source, const std::string& settings = "") {
    Add(Text("create_strip { animation: '", animation_, "' strip { layer: '", layer_,
             "' animation { source { data_block: '", source, "' } } ", settings, " } }"));
  }

  void Keys(const std::string& path, const std::string& keys) {
    Add(Text("set_keys { channel { animation: '", animation_, "' layer: '", layer_, "' path: '",
             path, "' } keys { ", keys, " } }"));
  }

  void CommitTo(library::Library& library) const { Must(library.Commit({"bench"}, request_)); }

 private:
  void Add(const std::string& edit) {
    if (google::protobuf::TextFormat::ParseFromString(edit, request_.add_edits())) return;
    throw std::runtime_error(Text("this is no edit: ", edit));
  }

  const Workload& workload_;
  v1::CommitRequest request_;
  std::string skeleton_;
  std::string animation_;
  std::string layer_;
};

std::string Mask(int subtree, double weight) {
  return Text(" mask { channels { subtrees: 'joint", subtree, "' } weight: ", weight, " }");
}

constexpr int kClipsInShot = 9;

// Every clip shows at each of the workload's frames, and stays within its keys.
std::string AddShot(Builder& build, const std::vector<std::string>& clips) {
  constexpr int kRoot = 0;
  constexpr int kSpine = 1;
  constexpr int kNeck = 4;
  constexpr int kArm = 7;
  constexpr int kLeg = 55;
  constexpr int kOtherLeg = 60;
  const std::string nested = build.Animation();
  build.Layer("slowed");
  build.Strip(clips[8], "offset: -10 speed: 0.75");

  std::string shot = build.Animation();
  build.Layer("cross-fade");
  build.Strip(clips[0], "start: -2 end: 301");
  build.Strip(clips[1], "start: -1 end: 302 fade_in { shape: FADE_SHAPE_SMOOTH }");
  build.Layer("upper body", "influence: 0.7" + Mask(kSpine, 1));
  build.Strip(clips[2]);
  build.Layer("legs", "influence: 0.6" + Mask(kLeg, 1) + Mask(kOtherLeg, 1));
  build.Strip(clips[3]);
  build.Layer("retimed", "influence: 0.4");
  build.Strip(nested);
  build.Keys("strip.time", "frames: [0, 120, 300] values: [0, 170, 360]");
  build.Layer("feathered",
              "influence: 0.5" + Mask(kRoot, 0.25) + Mask(kSpine, 0.5) + Mask(kArm, 1));
  build.Strip(clips[4]);
  build.Layer("lean", "mix_mode: MIX_MODE_COMBINE influence: 0.5");
  build.Strip(clips[5]);
  build.Layer("breath", "mix_mode: MIX_MODE_COMBINE");
  build.Keys("layer.influence", "frames: [0, 150, 300] values: [0.1, 0.4, 0.2]");
  build.Strip(clips[6]);
  build.Layer("look", "mix_mode: MIX_MODE_COMBINE" + Mask(kSpine, 0.2) + Mask(kNeck, 1));
  build.Strip(clips[7]);
  return shot;
}

// The strips of a row play ten parts of a clip in turn, so every row reads the same keys.
constexpr int kStripLength = 29;
constexpr int kParts = 10;

struct Row {
  int strips;
  std::string animation;
};

Row AddRow(Builder& build, const std::string& clip, int strips) {
  Row row{strips, build.Animation()};
  build.Layer("row");
  for (int i = 0; i < strips; ++i) {
    build.Strip(clip, Text("start: ", i * kStripLength, " end: ", (i + 1) * kStripLength,
                           " offset: ", (i - i % kParts) * kStripLength));
  }
  return row;
}

// A pose a frame from the middle of the row on, or anywhere in it.
std::vector<double> FramesOf(const Row& row, Pace pace) {
  const int length = row.strips * kStripLength;
  std::mt19937 random(1);
  std::vector<double> frames(20'000);
  for (size_t i = 0; i < frames.size(); ++i) {
    frames[i] = (pace == Pace::kRandom ? random() : length / 2 + i) % length + 0.375;
  }
  return frames;
}

void CheckRow(const model::Snapshot& snapshot, const Row& row, const std::string& clip) {
  Player strips(snapshot, row.animation);
  Player alone(snapshot, clip);
  CheckKnownPose(strips.Evaluate((row.strips - kParts) * kStripLength + kKnownFrame), 1e-4F);
  for (const double frame : FramesOf(row, Pace::kRandom)) {
    const auto pose = alone.Evaluate(std::fmod(frame, kParts * kStripLength));
    CheckPose(alone.layout(), std::vector<double>(pose.begin(), pose.end()), strips.Evaluate(frame),
              frame);
  }
}

Operation PlayRow(const model::Snapshot& snapshot, const Row& row, Pace pace, bool as_call) {
  const auto player = std::make_shared<Player>(snapshot, row.animation);
  return [=, frames = FramesOf(row, pace)](size_t i) {
    if (as_call) {
      Player(snapshot, row.animation).Evaluate(frames[i]);
    } else {
      player->Evaluate(frames[i]);
    }
  };
}

}  // namespace

std::vector<Result> BenchShot(const Settings& settings, const Workload& workload) {
  const auto library = Must(library::Library::Open(settings.scratch));
  Builder build(workload);
  std::vector<std::string> clips(kClipsInShot);
  for (int i = 0; i < kClipsInShot; ++i) clips[i] = build.DenseClip(i % kLayerShares.size());
  const std::string animation = AddShot(build, clips);
  build.CommitTo(*library);

  Player shot(library->Head(), animation);
  std::deque<Player> alone;
  for (const std::string& clip : clips) alone.emplace_back(library->Head(), clip);
  CheckKnownPose(alone.front().Evaluate(kKnownFrame), 1e-4F);
  CheckExactness(library->Head(), animation, std::array{0.125, kKnownFrame, 298.875});
  std::vector<Result> results;
  for (const auto& [pace, name] : kPaces) {
    const std::vector<double> frames = workload.SampleFrames(pace);
    // One clip after another, as `pose_dense` plays them, so that none pushes another out of the
    // processor's caches.
    const auto play_clips = [&](size_t i) {
      for (size_t n = i * kClipsInShot; n < (i + 1) * kClipsInShot; ++n) {
        alone[n / frames.size()].Evaluate(frames[n % frames.size()]);
      }
    };
    const auto play_shot = [&](size_t i) { shot.Evaluate(frames[i]); };
    results.push_back({name, Text("its ", kClipsInShot, " clips, each alone"),
                       Compare(settings, frames.size(), play_shot, play_clips), false});
  }
  return results;
}

std::vector<Result> BenchStrips(const Settings& settings, const Workload& workload) {
  const auto library = Must(library::Library::Open(settings.scratch));
  Builder build(workload);
  const std::string clip = build.DenseClip(0);
  const Row many = AddRow(build, clip, 10'000);
  const Row few = AddRow(build, clip, kParts);
  build.CommitTo(*library);
  const model::Snapshot head = library->Head();
  CheckRow(head, many, clip);
  CheckRow(head, few, clip);
  std::vector<Result> results;
  for (const bool as_call : {false, true}) {
    for (const auto& [pace, name] : std::span(kPaces).first(2)) {
      results.push_back(
          {Text(as_call ? "with_setup_" : "", name), "10 strips",
           Compare(settings, FramesOf(few, pace).size(), PlayRow(head, many, pace, as_call),
                   PlayRow(head, few, pace, as_call)),
           false});
    }
  }
  return results;
}

}  // namespace pegbar::bench
