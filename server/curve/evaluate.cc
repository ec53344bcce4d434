#include "server/curve/evaluate.h"

#include <algorithm>
#include <cmath>

#include "server/curve/bezier.h"
#include "server/curve/easing.h"
#include "server/curve/finite.h"

namespace pegbar::curve {
namespace {

bool IsOn(const Key& key, double frame) { return std::abs(frame - key.frame) <= kOnKeyDistance; }

// Which of the keys that `frame` is on gives the value; the window has at least one. Blender takes
// the first that its search meets: the first key, the last, then a bisection of the whole curve.
// A probe outside the window needs no key, as its index tells which side of the frame it is on.
const Key& KeyOn(const KeyWindow& window, double frame) {
  const std::span<const Key> keys = window.keys;
  if (window.keys_before == 0 && IsOn(keys.front(), frame)) return keys.front();
  if (window.keys_after == 0 && IsOn(keys.back(), frame)) return keys.back();
  const int64_t size = std::ssize(keys);
  int64_t low = 0;
  int64_t high = window.keys_before + size + window.keys_after;
  while (low <= high) {
    const int64_t probe = (low + high) / 2;
    const int64_t index = probe - window.keys_before;
    const bool loaded = index >= 0 && index < size;
    if (loaded && IsOn(keys[index], frame)) return keys[index];
    if (loaded ? keys[index].frame < frame : index < 0) {
      low = probe + 1;
    } else {
      high = probe - 1;
    }
  }
  return keys.front();  // Only keys that are out of order lead here.
}

double ValueBetween(const Key& from, const Key& to, double frame) {
  switch (from.interpolation) {
    case Interpolation::kConstant:
      return from.value;
    case Interpolation::kLinear:
      return from.value +
             (double{to.value} - from.value) * ((frame - from.frame) / (to.frame - from.frame));
    case Interpolation::kBezier: {
      const Bezier segment = BezierBetween(from, to);
      return ValueAtParameter(segment, ParameterAt(segment, frame - from.frame));
    }
    default:
      return EasedValue(from, to, frame);
  }
}

// An only key is its own neighbour.
double EndSlope(const Key& end, const Handle& outer, const Key& neighbour) {
  switch (end.interpolation) {
    case Interpolation::kConstant:
      return 0;
    case Interpolation::kLinear:
      return Slope(double{neighbour.value} - end.value, neighbour.frame - end.frame);
    default:
      return Slope(outer.value, outer.frames);
  }
}

double Extend(const Key& end, double slope, double frame) {
  return slope == 0 ? end.value : Saturate(end.value + slope * (frame - end.frame));
}

}  // namespace

double ValueAt(const KeyWindow& window, Extrapolation extrapolation, double frame) {
  const std::span<const Key> keys = window.keys;
  const bool linear = extrapolation == Extrapolation::kLinear;
  if (window.keys_before == 0 && frame <= keys.front().frame) {
    return Extend(keys.front(), linear ? SlopeBefore(keys) : 0, frame);
  }
  if (window.keys_after == 0 && frame >= keys.back().frame) {
    return Extend(keys.back(), linear ? SlopeAfter(keys) : 0, frame);
  }
  const auto next = std::ranges::upper_bound(keys, frame, {}, &Key::frame);
  const Key& from = next == keys.begin() ? *next : next[-1];
  const Key& to = next == keys.end() ? from : *next;
  if (IsOn(from, frame) || IsOn(to, frame)) return KeyOn(window, frame).value;
  if (&from == &to) return from.value;  // The window falls short of the frame.
  return Saturate(ValueBetween(from, to, frame));
}

double ModifiedValueAt(const KeyWindow& window, Extrapolation extrapolation,
                       std::span<const Modifier> modifiers, double frame) {
  if (modifiers.empty()) return ValueAt(window, extrapolation, frame);
  const Key& first = window.keys.front();
  const Key& last = window.keys.back();
  const MappedTime time =
      MapTime(modifiers, {first.frame, first.value, last.frame, last.value}, frame);
  return MapValue(modifiers, time, ValueAt(window, extrapolation, time.frame));
}

double SlopeBefore(std::span<const Key> keys) {
  return EndSlope(keys.front(), keys.front().left, keys[keys.size() > 1 ? 1 : 0]);
}

double SlopeAfter(std::span<const Key> keys) {
  return EndSlope(keys.back(), keys.back().right, keys[keys.size() > 1 ? keys.size() - 2 : 0]);
}

}  // namespace pegbar::curve
