#include "server/curve/slope_solver.h"

#include <algorithm>
#include <cmath>

namespace pegbar::curve {
namespace {

constexpr int kMaxSweeps = 56;
// Relative, and far below what a float handle can show.
constexpr double kTolerance = 1e-10;

}  // namespace

// Projected Gauss-Seidel. The bound on the weights makes each sweep at least halve the error, so
// the number of sweeps does not depend on the number of keys. Pinning slopes to their bounds and
// releasing them again, as Blender does, seeks the same solution in an unbounded number of solves.
void SolveSlopes(std::span<SlopeEquation> equations) {
  bool settled = equations.empty();
  for (int sweep = 0; sweep < kMaxSweeps && !settled; ++sweep) {
    settled = true;
    double before = equations.back().slope;
    for (size_t i = 0; i < equations.size(); ++i) {
      SlopeEquation& equation = equations[i];
      const double after = equations[i + 1 < equations.size() ? i + 1 : 0].slope;
      const double unbounded =
          equation.constant - equation.next * after - equation.previous * before;
      const double slope = std::min(std::max(unbounded, equation.low), equation.high);
      const double scale = std::abs(equation.constant) + std::abs(slope);
      settled &= std::abs(slope - equation.slope) <= kTolerance * scale;
      before = equation.slope = slope;
    }
  }
}

}  // namespace pegbar::curve
