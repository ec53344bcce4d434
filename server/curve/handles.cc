#include "server/curve/handles.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "server/curve/handle_geometry.h"
#include "server/curve/smoothing.h"

namespace pegbar::curve {
namespace {

// Blender's measure of an unsmoothed automatic handle: the segment's width over this.
constexpr double kUnsmoothedDivisor = 2.5614;
// An unsmoothed handle is at most this many times as wide as its opposite.
constexpr double kMaxWidthRatio = 5;

// The chords into and out of a key. At an end of an unlooped curve, one chord serves as both.
struct Surroundings {
  Chord in;
  Chord out;
  bool at_end = false;
};

Surroundings SurroundingsOf(std::span<const Key> keys, size_t index, bool looped) {
  const size_t last = keys.size() - 1;
  const auto chord = [keys](size_t from) { return ChordBetween(keys[from], keys[from + 1]); };
  const size_t in = index > 0 ? index - 1 : (looped ? last - 1 : 0);
  const size_t out = index < last ? index : (looped ? 0 : last - 1);
  return {chord(in), chord(out), !looped && (index == 0 || index == last)};
}

void PutHandlesOnTheirSides(Key& key) {
  if (key.left_type == HandleType::kNone) key.left = {};
  if (key.right_type == HandleType::kNone) key.right = {};
  if (key.left.frames > 0 && key.right.frames < 0) std::swap(key.left, key.right);
  key.left = MakeHandle(std::min(key.left.frames, 0.0F), key.left.value);
  key.right = MakeHandle(std::max(key.right.frames, 0.0F), key.right.value);
}

// Points automatic handles along the sum of the two chords, each scaled to a width of one frame.
// False if the chords give no direction.
bool PlaceAutoHandles(Key& key, const Surroundings& around, Smoothing smoothing) {
  double before = around.in.frames == 0 ? 1 : around.in.frames;
  double after = around.out.frames == 0 ? 1 : around.out.frames;
  const double run = around.in.frames / before + around.out.frames / after;
  const double rise = Slope(around.in.value, before) + Slope(around.out.value, after);
  double divisor = 6;
  if (smoothing == Smoothing::kNone) {
    divisor = kUnsmoothedDivisor * run;
    before = std::min(before, kMaxWidthRatio * after);
    after = std::min(after, kMaxWidthRatio * before);
  }
  if (divisor == 0) return false;
  if (IsAuto(key.left_type))
    key.left = MakeHandle(-run * before / divisor, -rise * before / divisor);
  if (IsAuto(key.right_type)) key.right = MakeHandle(run * after / divisor, rise * after / divisor);
  return true;
}

// Stops a handle at the value of its neighbouring key, `reach` away. True if it had to.
bool CutBack(Handle& handle, double reach) {
  if (reach > 0 ? handle.value <= reach : handle.value >= reach) return false;
  handle.value = ToFloat(reach);
  return true;
}

void MakeCollinear(const Handle& leader, Handle& handle) {
  handle.value = ToFloat(Slope(leader.value, leader.frames) * handle.frames);
}

// Keeps auto-clamped handles from overshooting. True if it levelled one because the key is a peak,
// a trough or part of a hold.
bool ClampAutoHandles(Key& key, const Surroundings& around) {
  if (around.at_end || !HasClampedSide(key)) return false;
  const bool left = key.left_type == HandleType::kAutoClamped;
  const bool right = key.right_type == HandleType::kAutoClamped;
  if (around.in.value * around.out.value <= 0) {
    if (left) key.left.value = 0;
    if (right) key.right.value = 0;
    return true;
  }
  const bool left_cut = left && CutBack(key.left, -around.in.value);
  const bool right_cut = right && CutBack(key.right, around.out.value);
  if (left_cut) {
    MakeCollinear(key.left, key.right);
  } else if (right_cut) {
    MakeCollinear(key.right, key.left);
  }
  return false;
}

void PlaceVectorHandles(Key& key, const Surroundings& around) {
  if (key.left_type == HandleType::kVector) {
    key.left = MakeHandle(-around.in.frames / 3, -around.in.value / 3);
  }
  if (key.right_type == HandleType::kVector) {
    key.right = MakeHandle(around.out.frames / 3, around.out.value / 3);
  }
}

// Of two aligned handles the left one leads, unless it has no length.
void PlaceAlignedHandles(Key& key) {
  if (key.left_type == HandleType::kFree || key.right_type == HandleType::kFree) return;
  if (key.right_type == HandleType::kAligned) {
    key.right = AlignedWith(key.left, key.right);
  } else if (key.left_type == HandleType::kAligned) {
    key.left = AlignedWith(key.right, key.left);
  }
}

void Level(Key& key) { key.left.value = key.right.value = 0; }

void RoundAbsoluteFrames(Key& key) {
  for (Handle* handle : {&key.left, &key.right}) {
    if (handle->frames == 0) continue;
    const double rounded = ToFloat(key.frame + handle->frames) - key.frame;
    handle->frames = ToFloat(std::copysign(rounded, handle->frames));
  }
}

// Places a key's handles from its two neighbours alone. True if the key is locked, so that
// smoothing has to leave it as it is.
bool PlaceHandles(Key& key, const Surroundings& around, const HandleRules& rules) {
  bool locked = around.in.frames == 0 || around.out.frames == 0;
  if (PlaceAutoHandles(key, around, rules.smoothing)) {
    if (rules.round_like_blender) RoundAbsoluteFrames(key);
    locked |= ClampAutoHandles(key, around);
  }
  PlaceVectorHandles(key, around);
  PlaceAlignedHandles(key);
  if (rules.round_like_blender) RoundAbsoluteFrames(key);
  if (around.at_end && IsFullyAuto(key) && rules.extrapolation == Extrapolation::kConstant) {
    Level(key);
    locked = true;
  }
  return locked;
}

}  // namespace

void RecalculateHandles(std::span<Key> keys, const HandleRules& rules) {
  for (Key& key : keys) PutHandlesOnTheirSides(key);
  if (keys.size() < 2) return;

  bool looped = rules.cyclic && IsFullyAuto(keys.front()) && IsFullyAuto(keys.back());
  std::vector<bool> locked(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    locked[i] = PlaceHandles(keys[i], SurroundingsOf(keys, i, looped), rules);
  }
  if (looped && (locked.front() || locked.back())) {
    Level(keys.front());
    Level(keys.back());
    locked.front() = locked.back() = true;
    looped = false;
  }
  if (rules.smoothing == Smoothing::kContinuousAcceleration) SmoothHandles(keys, locked, looped);
}

}  // namespace pegbar::curve
