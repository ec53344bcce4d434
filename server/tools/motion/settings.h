#ifndef PEGBAR_SERVER_TOOLS_MOTION_SETTINGS_H_
#define PEGBAR_SERVER_TOOLS_MOTION_SETTINGS_H_

#include <Eigen/Geometry>
#include <optional>
#include <string>
#include <string_view>

#include "pegbar/v1/tool_scope.pb.h"
#include "server/tools/motion/motion.h"
#include "server/tools/plan.h"

// Reads the settings that tools share. `what` starts a message: "the target".

namespace pegbar::tools {

using Numbers = google::protobuf::RepeatedField<double>;

// Both ends are allowed. NaN is not.
absl::Status CheckWithin(double value, double least, double most, std::string_view what);
absl::Status CheckFrameWithin(double frame, const Motion& motion, std::string_view what);

absl::StatusOr<Eigen::Vector3d> VectorFrom(const Numbers& numbers, std::string_view what);
// Nothing if it is empty.
absl::StatusOr<std::optional<Eigen::Vector3d>> OptionalVectorFrom(const Numbers& numbers,
                                                                  std::string_view what);
absl::StatusOr<std::optional<Eigen::Quaterniond>> OptionalRotationFrom(const Numbers& numbers,
                                                                       std::string_view what);

// For each sample, how much of a change at `frame` it gets.
absl::StatusOr<std::vector<double>> FalloffWeights(const v1::Falloff& falloff, double frame,
                                                   const Motion& motion);

// Adds it to the plan's result.
v1::Measurement& Measure(Plan& plan, const std::string& name, double value,
                         const std::string& unit = "");

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_SETTINGS_H_
