#include "server/curve/handles.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <vector>

#include "tests/server/curve/random_curves.h"

namespace pegbar::curve {
namespace {

using enum HandleType;

constexpr HandleRules kOpenEnds = {.extrapolation = Extrapolation::kLinear};

// Three frames apart, so that an automatic handle's value is the slope at its key.
std::vector<Key> KeysOf(HandleType type, std::initializer_list<float> values) {
  std::vector<Key> keys;
  for (const float value : values) {
    keys.push_back(
        {.frame = 3.0 * keys.size(), .value = value, .left_type = type, .right_type = type});
  }
  return keys;
}

std::vector<Key> Recalculated(std::vector<Key> keys, const HandleRules& rules = {}) {
  RecalculateHandles(keys, rules);
  return keys;
}

HandleRules RandomRules(RandomCurves& random) {
  return {random.UpTo(Extrapolation::kLinear), random.UpTo(Smoothing::kContinuousAcceleration),
          random.OneOf({false, true})};
}

testing::AssertionResult Near(const Handle& actual, const Handle& expected) {
  const double tolerance = 2e-6 * std::max(1.0F, std::hypot(expected.frames, expected.value));
  if (std::hypot(actual.frames - expected.frames, actual.value - expected.value) <= tolerance) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "(" << actual.frames << ", " << actual.value << ") is not ("
                                     << expected.frames << ", " << expected.value << ")";
}

testing::AssertionResult Near(const Key& actual, const Key& expected) {
  const testing::AssertionResult left = Near(actual.left, expected.left);
  return left ? Near(actual.right, expected.right) : left;
}

TEST(Handles, OpenEndsGiveTheNaturalSpline) {
  const std::vector<Key> keys = Recalculated(KeysOf(kAuto, {0, 3, 0}), kOpenEnds);
  EXPECT_TRUE(Near(keys[0], {.left = {-1, -1.5}, .right = {1, 1.5}}));
  EXPECT_TRUE(Near(keys[1], {.left = {-1, 0}, .right = {1, 0}}));
  EXPECT_TRUE(Near(keys[2], {.left = {-1, 1.5}, .right = {1, -1.5}}));
}

TEST(Handles, ConstantExtrapolationLevelsTheEnds) {
  const std::vector<Key> keys = Recalculated(KeysOf(kAuto, {0, 3, 12}));
  EXPECT_TRUE(Near(keys[0].right, {1, 0}));
  EXPECT_TRUE(Near(keys[1].right, {1, 3}));
  EXPECT_TRUE(Near(keys[2].left, {-1, 0}));
}

TEST(Handles, ClampedOnesDoNotOvershoot) {
  const std::vector<Key> keys = Recalculated(KeysOf(kAutoClamped, {0, 1, 12, 5}));
  EXPECT_TRUE(Near(keys[1].left, {-1, -1}));
  EXPECT_TRUE(Near(keys[2].right, {1, 0}));
}

TEST(Handles, WithoutSmoothingOnlyNeighboursCount) {
  const std::vector<Key> keys =
      Recalculated(KeysOf(kAuto, {0, 3, 12, 99}), {.smoothing = Smoothing::kNone});
  EXPECT_TRUE(Near(keys[1].right, {3 / 2.5614, 6 / 2.5614}));
}

TEST(Handles, VectorAlignedFreeAndNone) {
  std::vector<Key> keys = KeysOf(kFree, {0, 4, 0});
  keys[0] = {.left = {-1, 1}, .right = {1, 1}, .left_type = kNone, .right_type = kNone};
  keys[1].left_type = kVector;
  keys[1].right_type = kAligned;
  keys[1].right = {10, 0};
  keys[2].left = {-2, 7};
  RecalculateHandles(keys, {.smoothing = Smoothing::kNone});
  EXPECT_TRUE(Near(keys[0], {}));
  EXPECT_TRUE(Near(keys[1], {.left = {-1, -4.0 / 3}, .right = {6, 8}}));
  EXPECT_TRUE(Near(keys[2].left, {-2, 7}));
}

TEST(Handles, ThoseOnTheWrongSideAreMoved) {
  EXPECT_TRUE(Near(Recalculated({{.left = {1, 2}, .right = {-3, 4}}})[0],
                   {.left = {-3, 4}, .right = {1, 2}}));
  EXPECT_TRUE(Near(Recalculated({{.left = {1, 2}, .right = {3, 4}}})[0],
                   {.left = {0, 2}, .right = {3, 4}}));
}

TEST(Handles, ALoopIsSmoothThroughItsSeam) {
  const std::vector<Key> keys = Recalculated(KeysOf(kAuto, {0, 3, 0, -3, 0}), {.cyclic = true});
  EXPECT_TRUE(Near(keys[0].right, {1, 1.5}));
  EXPECT_TRUE(Near(keys[2].right, {1, -1.5}));
  EXPECT_TRUE(Near(keys[4].left, {-1, -1.5}));
}

// The slope at each key is the one that makes acceleration continuous, or the bound nearest to it.
TEST(Handles, AMillionNoisyKeysAreSmoothedInLinearTime) {
  std::vector<Key> keys = RandomCurves(1).Climbing(1'000'000);
  const std::clock_t start = std::clock();
  RecalculateHandles(keys, {});
  EXPECT_LT(std::clock() - start, 5 * CLOCKS_PER_SEC);

  const auto slope = [&](size_t i) { return double{keys[i].right.value} / keys[i].right.frames; };
  int bounded = 0;
  for (size_t i = 1; i + 1 < keys.size(); ++i) {
    const double before = keys[i].frame - keys[i - 1].frame;
    const double after = keys[i + 1].frame - keys[i].frame;
    const double in = (keys[i].value - keys[i - 1].value) / before;
    const double out = (keys[i + 1].value - keys[i].value) / after;
    const double smooth = (after * (3 * in - slope(i - 1)) + before * (3 * out - slope(i + 1))) /
                          (2 * (before + after));
    const double expected = std::clamp(smooth, 0.0, 3 * std::min(in, out));
    ASSERT_NEAR(slope(i), expected, 1e-5) << "key " << i;
    bounded += expected != smooth;
  }
  EXPECT_GT(bounded, 100'000);
}

TEST(Handles, AWindowGivesTheHandlesOfTheWholeCurveAtItsMiddle) {
  constexpr int kMiddle = 150;
  for (int seed = 0; seed < 300; ++seed) {
    RandomCurves random(seed);
    std::vector<Key> keys = seed % 3 == 0 ? random.Mixed(300) : random.Climbing(300);
    if (seed % 3 == 1) {
      for (Key& key : keys) key.left_type = key.right_type = kAuto;
    }
    const HandleRules rules = {.extrapolation = random.UpTo(Extrapolation::kLinear)};
    const std::vector<Key> whole = Recalculated(keys, rules);
    RecalculateHandles(std::span(keys).subspan(kMiddle - 64, 129), rules);
    for (int i = kMiddle - 32; i <= kMiddle + 32; ++i) {
      ASSERT_TRUE(Near(keys[i], whole[i])) << "seed " << seed << ", key " << i;
    }
  }
}

TEST(Handles, RecalculatingAgainChangesNothing) {
  for (int seed = 0; seed < 5000; ++seed) {
    RandomCurves random(seed);
    const HandleRules rules = RandomRules(random);
    const std::vector<Key> once = Recalculated(random.Mixed(seed % 12), rules);
    const std::vector<Key> twice = Recalculated(once, rules);
    for (size_t i = 0; i < once.size(); ++i) {
      ASSERT_TRUE(Near(twice[i], once[i])) << "seed " << seed << ", key " << i;
    }
  }
}

TEST(Handles, AreTheSameAtAnyFrame) {
  const std::vector<Key> keys = RandomCurves(1).Mixed(200);
  std::vector<Key> shifted = keys;
  for (Key& key : shifted) key.frame -= 1e9;
  RecalculateHandles(shifted, {});
  for (Key& key : shifted) key.frame += 1e9;
  EXPECT_EQ(shifted, Recalculated(keys));
}

TEST(Handles, AreAlwaysFinite) {
  for (int seed = 0; seed < 5000; ++seed) {
    RandomCurves random(seed);
    const HandleRules rules = RandomRules(random);
    for (const Key& key : Recalculated(random.Extreme(seed % 8), rules)) {
      ASSERT_TRUE(std::isfinite(key.left.frames) && std::isfinite(key.left.value) &&
                  std::isfinite(key.right.frames) && std::isfinite(key.right.value))
          << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace pegbar::curve
