#ifndef PEGBAR_SERVER_CURVE_HANDLE_GEOMETRY_H_
#define PEGBAR_SERVER_CURVE_HANDLE_GEOMETRY_H_

#include <cmath>

#include "server/curve/finite.h"
#include "server/curve/key.h"

// What the two passes of handle calculation share.
namespace pegbar::curve {

inline bool IsAuto(HandleType type) {
  return type == HandleType::kAuto || type == HandleType::kAutoClamped;
}

inline bool IsFullyAuto(const Key& key) { return IsAuto(key.left_type) && IsAuto(key.right_type); }

inline bool HasClampedSide(const Key& key) {
  return key.left_type == HandleType::kAutoClamped || key.right_type == HandleType::kAutoClamped;
}

// The way from one key to a later one.
struct Chord {
  double frames = 0;
  double value = 0;

  double slope() const { return Slope(value, frames); }
};

inline Chord ChordBetween(const Key& from, const Key& to) {
  return {to.frame - from.frame, double{to.value} - from.value};
}

inline float ToFloat(double number) { return static_cast<float>(Saturate(number)); }

inline Handle MakeHandle(double frames, double value) { return {ToFloat(frames), ToFloat(value)}; }

inline double Length(const Handle& handle) {
  return std::sqrt(double{handle.frames} * handle.frames + double{handle.value} * handle.value);
}

// `handle`, turned to point away from `leader`. A leader without length gives no direction.
inline Handle AlignedWith(const Handle& leader, const Handle& handle) {
  const double leader_length = Length(leader);
  if (leader_length == 0) return handle;
  const double scale = -Length(handle) / leader_length;
  return MakeHandle(scale * leader.frames, scale * leader.value);
}

}  // namespace pegbar::curve

#endif  // PEGBAR_SERVER_CURVE_HANDLE_GEOMETRY_H_
