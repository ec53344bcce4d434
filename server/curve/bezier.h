#ifndef PEGBAR_SERVER_CURVE_BEZIER_H_
#define PEGBAR_SERVER_CURVE_BEZIER_H_

#include <array>

#include "server/curve/key.h"

namespace pegbar::curve {

// The control points of a planar cubic. x counts frames from the first key, so x[0] is 0.
struct Bezier {
  std::array<double, 4> x;
  std::array<double, 4> y;
};

// The segment between two keys on different frames. A handle that reaches past the other key is
// shortened along its own direction.
Bezier BezierBetween(const Key& from, const Key& to);

// The parameter in [0, 1] at which the segment is `x` frames past its first key.
double ParameterAt(const Bezier& segment, double x);

// The segment's value at a parameter in [0, 1].
double ValueAtParameter(const Bezier& segment, double s);

}  // namespace pegbar::curve

#endif  // PEGBAR_SERVER_CURVE_BEZIER_H_
