#ifndef PEGBAR_SERVER_CURVE_HANDLES_H_
#define PEGBAR_SERVER_CURVE_HANDLES_H_

#include <span>

#include "server/curve/key.h"

namespace pegbar::curve {

struct HandleRules {
  Extrapolation extrapolation = Extrapolation::kConstant;
  Smoothing smoothing = Smoothing::kContinuousAcceleration;
  // The curve repeats without end, so its two end keys may be smoothed as one.
  bool cyclic = false;
  // Rounds each handle's absolute frame to a float, as Blender does, and so reproduces its results
  // at large frames too. The price is Blender's precision: a 16th of a frame at frame 1,000,000.
  bool round_like_blender = false;
};

// Places the handles of a whole curve as their types demand, in linear time. Handles of type kNone
// stay zero and count as free. Every result is finite.
void RecalculateHandles(std::span<Key> keys, const HandleRules& rules);

}  // namespace pegbar::curve

#endif  // PEGBAR_SERVER_CURVE_HANDLES_H_
