#include "server/curve/bezier.h"

#include <cmath>

namespace pegbar::curve {
namespace {

// Bisection alone reaches the tolerance in fewer steps than this.
constexpr int kMaxSteps = 64;
constexpr double kParameterTolerance = 1e-14;

double Shortening(const Handle& handle, double width) {
  const double reach = std::abs(handle.frames);
  return reach > width ? width / reach : 1;
}

}  // namespace

Bezier BezierBetween(const Key& from, const Key& to) {
  const double width = to.frame - from.frame;
  const double out = Shortening(from.right, width);
  const double in = Shortening(to.left, width);
  return {
      .x = {0, out * from.right.frames, width + in * to.left.frames, width},
      .y = {from.value, from.value + out * from.right.value, to.value + in * to.left.value,
            to.value},
  };
}

// Newton's method, which bisects instead whenever a step would leave the bracket around the root.
// That covers the vertical tangents of full-length and zero-length handles.
double ParameterAt(const Bezier& segment, double x) {
  if (!(x > 0)) return 0;
  if (x >= segment.x[3]) return 1;
  const double linear = 3 * segment.x[1];
  const double square = 3 * segment.x[2] - 2 * linear;
  const double cube = segment.x[3] - square - linear;

  double low = 0;
  double high = 1;
  double s = x / segment.x[3];
  for (int step = 0; step < kMaxSteps && high - low > kParameterTolerance; ++step) {
    const double error = ((cube * s + square) * s + linear) * s - x;
    if (error == 0) break;
    (error < 0 ? low : high) = s;
    const double next = s - error / ((3 * cube * s + 2 * square) * s + linear);
    if (std::abs(next - s) <= kParameterTolerance) break;
    s = next > low && next < high ? next : (low + high) / 2;
  }
  return s;
}

double ValueAtParameter(const Bezier& segment, double s) {
  const auto& y = segment.y;
  const double r = 1 - s;
  // Measured from the first key, so that a level segment is exactly level.
  return y[0] + s * (3 * r * (r * (y[1] - y[0]) + s * (y[2] - y[0])) + s * s * (y[3] - y[0]));
}

}  // namespace pegbar::curve
