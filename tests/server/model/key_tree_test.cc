#include "server/model/key_tree.h"

#include <algorithm>
#include <random>

#include "tests/support/sandbox.h"

namespace pegbar::model {
namespace {

using testing::Must;

// Wide keys make small leaves, and so a deep tree of few keys.
constexpr int kWidth = 40;

KeyRun RunAt(const std::vector<double>& frames) {
  KeyRun run(kWidth);
  for (const double frame : frames)
    run.Append({.frame = frame, .value = static_cast<float>(frame)});
  return run;
}

TEST(KeyTree, BehavesAsASortedListUnderRandomSplices) {
  std::mt19937 random(7);
  const testing::Sandbox sandbox;
  const auto overlay = std::make_shared<Overlay>();
  const Snapshot snapshot = sandbox.snapshot().With(overlay);
  KeyTree tree(snapshot, {}, kWidth);
  std::vector<double> model;
  int greatest_height = 0;
  for (int round = 0; round < 150; ++round) {
    const int64_t begin = random() % (model.size() + 1);
    const int64_t end =
        std::min<int64_t>(begin + random() % (round % 10 == 9 ? 900 : 6), std::ssize(model));
    const double low = begin > 0 ? model[begin - 1] : -1e6;
    const double high = end < std::ssize(model) ? model[end] : 1e6;
    std::vector<double> frames(random() % (round % 10 == 0 ? 900 : 6));
    for (double& frame : frames) frame = std::uniform_real_distribution(low, high)(random);
    std::ranges::sort(frames);
    Must(tree.Splice({begin, end}, RunAt(frames), overlay->chunks));
    model.insert(model.erase(model.begin() + begin, model.begin() + end), frames.begin(),
                 frames.end());
    greatest_height = std::max(greatest_height, tree.root().height());

    ASSERT_EQ(tree.size(), model.size());
    const KeySpan found = Must(tree.Find(low, high));
    ASSERT_EQ(found.begin, std::ranges::lower_bound(model, low) - model.begin());
    ASSERT_EQ(found.end, std::ranges::upper_bound(model, high) - model.begin());
    const KeySpan read = round % 10 == 0 ? KeySpan{0, tree.size()} : tree.Widen(found, 20);
    ASSERT_EQ(testing::Points(Must(tree.Read(read)), kWidth - 1),
              testing::Points(RunAt({model.begin() + read.begin, model.begin() + read.end})));
  }
  EXPECT_GE(greatest_height, 2);
}

TEST(KeyRun, EveryAttributeSurvivesPacking) {
  KeyRun run(2);
  run.Append({.frame = 1,
              .value = 2,
              .left = {-1, 3},
              .right = {2, 4},
              .back = 2,
              .amplitude = 3,
              .period = 4,
              .interpolation = curve::Interpolation::kElastic,
              .easing = curve::Easing::kInOut,
              .left_type = curve::HandleType::kVector,
              .right_type = curve::HandleType::kAligned,
              .type = curve::KeyType::kJitter});
  run.Append({.frame = 2, .value = 5});
  run.curve(1)[0].left.value = 9;
  for (const Packing packing : {Packing::kExplicit, Packing::kSmallest}) {
    const v1::Keys packed = Pack(run, 0, 2, packing);
    Must(CheckKeys(packed, 2));
    KeyRun unpacked(2);
    Unpack(packed, 0, 2, unpacked);
    EXPECT_TRUE(unpacked.SameKey(0, run, 0) && unpacked.SameKey(1, run, 1));
  }
}

TEST(KeyRun, SamplesTakeLittleMoreThanTheirValues) {
  v1::Keys samples;
  samples.set_first_frame(10);
  samples.mutable_values()->Resize(1000, 1);
  KeyRun run(1);
  Unpack(samples, 0, 1000, run);
  EXPECT_LT(Pack(run, 0, 1000, Packing::kSmallest).ByteSizeLong(), 4050);
}

}  // namespace
}  // namespace pegbar::model
