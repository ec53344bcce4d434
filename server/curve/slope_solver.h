#ifndef PEGBAR_SERVER_CURVE_SLOPE_SOLVER_H_
#define PEGBAR_SERVER_CURVE_SLOPE_SOLVER_H_

#include <limits>
#include <span>

namespace pegbar::curve {

// slope = clamp(constant - previous * (the slope before) - next * (the slope after), low, high),
// where |previous| + |next| is at most 1/2.
struct SlopeEquation {
  double constant = 0;
  double previous = 0;
  double next = 0;
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  double slope = 0;  // The result.
};

// Finds the one set of slopes that meets all the equations, in linear time. The last equation and
// the first are neighbours; an open chain has no weight across that gap.
void SolveSlopes(std::span<SlopeEquation> equations);

}  // namespace pegbar::curve

#endif  // PEGBAR_SERVER_CURVE_SLOPE_SOLVER_H_
