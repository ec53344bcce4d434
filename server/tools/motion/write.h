#ifndef PEGBAR_SERVER_TOOLS_MOTION_WRITE_H_
#define PEGBAR_SERVER_TOOLS_MOTION_WRITE_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "server/tools/motion/destination.h"

// Turns samples into linear keys.

namespace pegbar::tools {

// Makes the destination show `after` where it showed `before`, as far as the selector takes it in.
// A layer gets what differs, and a new Animation all that is animated too. Their frames may differ.
absl::Status WriteMotion(const Motion& before, const Motion& after, Destination& destination);

// Keys these parts of a motion as they are, and its chosen properties, in the newest layer.
// `has_margins` is as in ChannelKeys.
absl::Status WriteSamples(const Motion& motion, std::span<const Parts> parts,
                          Destination& destination, bool has_margins = false);

// The whole of a tool that changes each slot's samples. `change` may add to the plan's result.
absl::StatusOr<Plan> ChangeMotion(const model::Snapshot& snapshot, const v1::ToolScope& scope,
                                  const std::string& layer_name, const SourceOptions& options,
                                  absl::FunctionRef<absl::Status(Motion&, Plan&)> change);

// A joint's rotations as the numbers of a form, [sample, component], without jumps.
Eigen::MatrixXd RotationNumbers(const Motion& motion, int joint, const RotationForm& form);

// Linear keys without handles, of values as [sample, component].
v1::Keys LinearKeys(std::span<const double> frames, const Eigen::MatrixXd& values);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_WRITE_H_
