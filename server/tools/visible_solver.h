#ifndef PEGBAR_SERVER_TOOLS_VISIBLE_SOLVER_H_
#define PEGBAR_SERVER_TOOLS_VISIBLE_SOLVER_H_

#include <Eigen/Core>
#include <functional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"

// Finds what to store by trying values out, so it holds for every way of mixing. The properties
// are taken not to affect each other, and so are all tried out together.

namespace pegbar::tools {

// The numbers to store for one property.
struct Unknown {
  enum class Shape : uint8_t {
    kApart,       // Each affects only the same component, and along a straight line.
    kCoupled,     // They affect all, and along straight lines.
    kScale,       // As kApart, but perhaps raised to a power.
    kAngles,      // They affect all, along curves.
    kQuaternion,  // Likewise, and only their direction matters.
  };

  Shape shape = Shape::kApart;
  std::vector<Eigen::VectorXd> guesses;  // In the order in which to start from them.
  Eigen::VectorXd value;

  bool has_effect = false;
  bool solved = false;
};

// For each unknown, how far what its value shows is from what is wanted, relative to the size of
// that.
using TryValues = std::function<absl::StatusOr<std::vector<Eigen::VectorXd>>()>;

inline constexpr double kVisibleTolerance = 1e-5;

absl::Status Solve(std::span<Unknown> unknowns, const TryValues& try_values);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_VISIBLE_SOLVER_H_
