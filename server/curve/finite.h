#ifndef PEGBAR_SERVER_CURVE_FINITE_H_
#define PEGBAR_SERVER_CURVE_FINITE_H_

#include <algorithm>
#include <cmath>
#include <limits>

namespace pegbar::curve {

// The nearest number that stays finite as a float. NaN gives 0.
inline double Saturate(double number) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  return std::isnan(number) ? 0 : std::clamp(number, -kLargest, kLargest);
}

// Finite however short the run, and 0 if there is none.
inline double Slope(double rise, double run) { return run == 0 ? 0 : Saturate(rise / run); }

}  // namespace pegbar::curve

#endif  // PEGBAR_SERVER_CURVE_FINITE_H_
