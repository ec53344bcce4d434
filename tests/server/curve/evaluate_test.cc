#include "server/curve/evaluate.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "server/curve/bezier.h"
#include "tests/server/curve/random_curves.h"

namespace pegbar::curve {
namespace {

using enum Interpolation;

double At(const std::vector<Key>& keys, double frame) {
  return ValueAt({keys}, Extrapolation::kLinear, frame);
}

Key Linear(double frame, float value) {
  return {.frame = frame, .value = value, .interpolation = kLinear};
}

// From 0 to 1 over the frames 0 to 1.
double Eased(Interpolation interpolation, Easing easing, double frame) {
  return At(
      {{.back = 2, .amplitude = 1, .period = 0.5, .interpolation = interpolation, .easing = easing},
       Linear(1, 1)},
      frame);
}

TEST(ValueAt, ConstantAndLinearSegments) {
  const std::vector<Key> keys = {
      {.value = 2, .interpolation = kConstant}, Linear(4, 6), Linear(8, 4)};
  EXPECT_EQ(At(keys, 3.9), 2);
  EXPECT_EQ(At(keys, 5), 5.5);
}

TEST(ValueAt, BezierWithHandlesAtThirdsIsSmoothstep) {
  const std::vector<Key> keys = {{.right = {4, 0}}, {.frame = 12, .value = 32, .left = {-4, 0}}};
  EXPECT_NEAR(At(keys, 3), 5, 1e-12);
}

TEST(ValueAt, Easings) {
  EXPECT_DOUBLE_EQ(Eased(kQuad, Easing::kAuto, 0.25), 1.0 / 16);
  EXPECT_DOUBLE_EQ(Eased(kQuad, Easing::kOut, 0.25), 7.0 / 16);
  EXPECT_DOUBLE_EQ(Eased(kQuad, Easing::kInOut, 0.75), 7.0 / 8);
  EXPECT_DOUBLE_EQ(Eased(kCubic, Easing::kIn, 0.5), 1.0 / 8);
  EXPECT_DOUBLE_EQ(Eased(kQuart, Easing::kIn, 0.5), 1.0 / 16);
  EXPECT_DOUBLE_EQ(Eased(kQuint, Easing::kIn, 0.5), 1.0 / 32);
  EXPECT_DOUBLE_EQ(Eased(kSine, Easing::kIn, 2.0 / 3), 0.5);
  EXPECT_DOUBLE_EQ(Eased(kCirc, Easing::kIn, 0.6), 0.2);
  EXPECT_DOUBLE_EQ(Eased(kExpo, Easing::kIn, 0.5), 31.0 / 1023);
  EXPECT_DOUBLE_EQ(Eased(kBack, Easing::kAuto, 0.5), 1.125);
  EXPECT_DOUBLE_EQ(Eased(kBounce, Easing::kAuto, 6.0 / 11), 0.75);
  EXPECT_DOUBLE_EQ(Eased(kElastic, Easing::kAuto, 0.5), 1 - 1.0 / 32);
}

TEST(ValueAt, ExtrapolatesAsTheEndKeySays) {
  std::vector<Key> keys = {{.value = 1, .left = {-2, -6}}, Linear(2, 2)};
  EXPECT_EQ(At(keys, -1), -2);
  EXPECT_EQ(At(keys, 6), 4);
  EXPECT_EQ(ValueAt({keys}, Extrapolation::kConstant, -1), 1);
  EXPECT_EQ(ValueAt({keys}, Extrapolation::kConstant, 6), 2);
  keys[0].interpolation = kConstant;
  EXPECT_EQ(At(keys, -1), 1);
  EXPECT_EQ(At({Linear(0, 7)}, 5), 7);
  EXPECT_EQ(At({Linear(0, 7), Linear(0, 9)}, 5), 9);
}

TEST(ValueAt, NearAKeyGivesExactlyItsValue) {
  const std::vector<Key> keys = {Linear(0, 0), Linear(1, 1000), Linear(2, 0)};
  EXPECT_EQ(At(keys, 1 - 0.00009), 1000);
  EXPECT_EQ(At(keys, 1 + 0.00009), 1000);
  EXPECT_NEAR(At(keys, 1 + 0.00011), 999.89, 1e-6);
}

TEST(ValueAt, BisectionChoosesBetweenTwoKeysOnAFrame) {
  std::vector<Key> keys = {Linear(0, 0), Linear(1, 10), Linear(1, 20), Linear(2, 30)};
  EXPECT_EQ(At(keys, 0.5), 5);
  EXPECT_EQ(At(keys, 1.5), 25);
  EXPECT_EQ(At(keys, 1), 20);
  // Of six keys, the search probes the fourth and then the second.
  EXPECT_EQ(ValueAt({.keys = keys, .keys_after = 2}, Extrapolation::kLinear, 1), 10);
}

TEST(ValueAt, AWindowGivesTheValueOfTheWholeCurve) {
  for (int seed = 0; seed < 200; ++seed) {
    RandomCurves random(seed);
    const std::vector<Key> keys = random.Mixed(1 + seed % 50);
    for (const Key& key : keys) {
      for (const double offset : {0.0, -5e-5, 5e-5, random.Between(-3, 3)}) {
        const double frame = key.frame + offset;
        const int64_t next = std::ranges::upper_bound(keys, frame, {}, &Key::frame) - keys.begin();
        const int64_t first = std::max<int64_t>(0, next - 2);
        const int64_t end = std::min(std::ssize(keys), next + 2);
        const KeyWindow window = {std::span(keys).subspan(first, end - first), first,
                                  std::ssize(keys) - end};
        ASSERT_EQ(ValueAt(window, Extrapolation::kLinear, frame), At(keys, frame))
            << "seed " << seed << ", frame " << frame;
      }
    }
  }
}

TEST(ValueAt, IsAsPreciseAtTheLastFrameAsAtTheFirst) {
  constexpr double kShift = 1e9 - 1000;
  const std::vector<Key> keys = RandomCurves(1).Mixed(100);
  std::vector<Key> shifted = keys;
  for (Key& key : shifted) key.frame += kShift;
  for (int step = -32; step < 16 * (keys.back().frame + 2); ++step) {
    const double frame = step / 16.0;
    ASSERT_EQ(At(shifted, frame + kShift), At(keys, frame)) << frame;
  }
}

TEST(ValueAt, IsFiniteEvenAsAFloat) {
  for (int seed = 0; seed < 2000; ++seed) {
    RandomCurves random(seed);
    const std::vector<Key> keys = random.Extreme(1 + seed % 6);
    for (const double frame : {-1e9, 1e9, random.Between(keys.front().frame, keys.back().frame)}) {
      ASSERT_TRUE(std::isfinite(static_cast<float>(At(keys, frame)))) << "seed " << seed;
    }
  }
}

TEST(Bezier, ShortensEachLongHandleAlongItself) {
  const Bezier segment = BezierBetween({.frame = 10, .value = 1, .right = {8, 4}},
                                       {.frame = 14, .value = 2, .left = {-3, 5}});
  EXPECT_EQ(segment.x, (std::array<double, 4>{0, 4, 1, 4}));
  EXPECT_EQ(segment.y, (std::array<double, 4>{1, 3, 7, 2}));
}

TEST(Bezier, FindsTheParameterBesideVerticalTangents) {
  for (const double out : {0.0, 0.1, 1.0}) {
    for (const double in : {0.0, 0.5, 1.0}) {
      const Bezier segment = {.x = {0, out, 1 - in, 1}, .y = {0, out, 1 - in, 1}};
      for (const double x : {0.0, 1e-12, 1e-4, 0.3, 0.5 - 1e-9, 0.5, 0.9, 1 - 1e-12, 1.0}) {
        EXPECT_NEAR(ValueAtParameter(segment, ParameterAt(segment, x)), x, 1e-13)
            << out << " " << in;
      }
    }
  }
}

}  // namespace
}  // namespace pegbar::curve
