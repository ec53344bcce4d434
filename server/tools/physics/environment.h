#ifndef PEGBAR_SERVER_TOOLS_PHYSICS_ENVIRONMENT_H_
#define PEGBAR_SERVER_TOOLS_PHYSICS_ENVIRONMENT_H_

#include <Eigen/Core>
#include <optional>

#include "pegbar/v1/physics_tool.pb.h"
#include "server/tools/motion/body.h"
#include "server/tools/plan.h"

namespace pegbar::tools {

// In metres a second squared.
inline constexpr double kStandardGravity = 9.80665;

// A v1::Environment in a body's units.
struct Environment {
  Eigen::Vector3d up;
  Eigen::Vector3d gravity;      // In units a second squared.
  std::optional<double> floor;  // Along `up`.
  double meters_per_unit = 1;   // Never 0.
};

// Warns, once in a plan, if gravity acts on a skeleton whose unit is unknown.
absl::StatusOr<Environment> ReadEnvironment(const v1::Environment& given, const Body& body,
                                            Plan& plan);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_PHYSICS_ENVIRONMENT_H_
