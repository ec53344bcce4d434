#include "server/curve/modifiers.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace pegbar::curve {
namespace {

constexpr CurveEnds kEnds = {
    .first_frame = 10, .first_value = 1, .last_frame = 14, .last_value = 3};

double Time(const std::vector<Modifier>& modifiers, double frame) {
  return MapTime(modifiers, kEnds, frame).frame;
}

double Value(const std::vector<Modifier>& modifiers, double frame, double value) {
  return MapValue(modifiers, MapTime(modifiers, kEnds, frame), value);
}

Modifier Cycling(CycleMode mode, int32_t count = 0) {
  return {Cycles{{mode, count}, {mode, count}}};
}

TEST(Modifiers, CyclesRepeat) {
  const std::vector<Modifier> repeat = {Cycling(CycleMode::kRepeat)};
  EXPECT_EQ(Time(repeat, 12), 12);
  EXPECT_EQ(Time(repeat, 19), 11);
  EXPECT_EQ(Time(repeat, 18), 14);
  EXPECT_EQ(Time(repeat, 6), 10);
  EXPECT_EQ(Time(repeat, 1e9 - 0.125), 11.875);
  EXPECT_EQ(Value(repeat, 19, 2), 2);
}

TEST(Modifiers, CyclesMirrorOffsetAndEnd) {
  EXPECT_EQ(Time({Cycling(CycleMode::kMirror)}, 15), 13);
  EXPECT_EQ(Time({Cycling(CycleMode::kMirror)}, 19), 11);
  EXPECT_EQ(Time({Cycling(CycleMode::kMirror)}, 9), 11);
  EXPECT_EQ(Value({Cycling(CycleMode::kRepeatOffset)}, 19, 2), 6);
  EXPECT_EQ(Value({Cycling(CycleMode::kRepeatOffset)}, 9, 2), 0);
  EXPECT_EQ(Time({Cycling(CycleMode::kRepeat, 1)}, 18), 14);
  EXPECT_EQ(Time({Cycling(CycleMode::kRepeat, 1)}, 19), 19);
  EXPECT_EQ(Time({Cycling(CycleMode::kNone)}, 19), 19);
  EXPECT_EQ(Time({{Limits{}}, Cycling(CycleMode::kRepeat)}, 19), 19);
}

TEST(Modifiers, SteppedRoundsTowardsItsOffset) {
  const std::vector<Modifier> stepped = {{Stepped{.step = 3, .offset = 1, .end = 20}}};
  EXPECT_EQ(Time(stepped, 6.5), 4);
  EXPECT_EQ(Time(stepped, -4), -2);
  EXPECT_EQ(Time(stepped, 21), 21);
  EXPECT_EQ(Time({{Stepped{.step = 0}}}, 5), 5);
}

TEST(Modifiers, TimeGoesFromLastToFirstAndValueBack) {
  const std::vector<Modifier> modifiers = {Cycling(CycleMode::kRepeatOffset),
                                           {Limits{.max_frame = 19, .max_value = 5}}};
  EXPECT_EQ(Time(modifiers, 100), 11);
  EXPECT_EQ(Value(modifiers, 100, 0), 4);
  EXPECT_EQ(Value(modifiers, 100, 2), 5);
}

TEST(Modifiers, InfluenceRangeAndMute) {
  Modifier floor = {.effect = Limits{.min_value = 8},
                    .influence = 0.5,
                    .range = ModifierRange{.start = 0, .end = 10, .blend_in = 4, .blend_out = 2}};
  EXPECT_EQ(Value({floor}, -1, 0), 0);
  EXPECT_EQ(Value({floor}, 1, 0), 1);
  EXPECT_EQ(Value({floor}, 5, 0), 4);
  EXPECT_EQ(Value({floor}, 9, 0), 2);
  floor.muted = true;
  EXPECT_EQ(Value({floor}, 5, 0), 0);
}

TEST(Modifiers, StayFiniteOverCountlessCycles) {
  const std::vector<Modifier> modifiers = {Cycling(CycleMode::kRepeatOffset)};
  const MappedTime time = MapTime(modifiers, {0, -3e38, 5e-324, 3e38}, 1e9);
  EXPECT_TRUE(std::isfinite(time.frame));
  EXPECT_TRUE(std::isfinite(static_cast<float>(MapValue(modifiers, time, 3e38))));
}

TEST(Modifiers, OnlyEndlessUnweakenedRepeatsMakeALoop) {
  const auto loops = [](const Modifier& modifier) { return MakesLoop({&modifier, 1}); };
  EXPECT_TRUE(loops({Cycles{.after = {CycleMode::kRepeatOffset}}}));
  EXPECT_FALSE(loops({Cycles{.after = {CycleMode::kMirror}}}));
  EXPECT_FALSE(loops({Cycles{.before = {.count = 3}}}));
  EXPECT_FALSE(loops({.effect = Cycles{}, .muted = true}));
  EXPECT_FALSE(loops({.effect = Cycles{}, .influence = 0.5}));
  EXPECT_FALSE(loops({.effect = Cycles{}, .range = ModifierRange{}}));
  EXPECT_FALSE(loops({Stepped{}}));
  EXPECT_FALSE(MakesLoop({}));
}

}  // namespace
}  // namespace pegbar::curve
