#ifndef PEGBAR_SERVER_TOOLS_MOTION_LOCAL_CHANGE_H_
#define PEGBAR_SERVER_TOOLS_MOTION_LOCAL_CHANGE_H_

#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "pegbar/v1/tool_scope.pb.h"
#include "server/tools/motion/motion.h"
#include "server/tools/plan.h"

// For tools that change part of a motion, and leave the rest as it is.

namespace pegbar::tools {

// As ChangeMotion for one slot, but `frame` is a sample, and `change` gets the falloff's weights.
// Without a range the change covers the falloff, which is cut to the key range if the frame lies in
// that. Where the Animation has no keys on any other frame, the change is one key that holds.
absl::StatusOr<Plan> ChangeAround(
    const model::Snapshot& snapshot, const v1::ToolScope& scope, const std::string& layer_name,
    double frame, const v1::Falloff& falloff,
    absl::FunctionRef<absl::Status(Motion&, std::span<const double>, Plan&)> change);

// Whether the Animation has keys before a motion's first frame, and after its last. A change must
// have gone there, or it would jump.
struct Joins {
  bool start = false;
  bool end = false;
};
absl::StatusOr<Joins> JoinsOf(const model::Snapshot& snapshot, const v1::ToolScope& scope,
                              const Motion& motion);

// 3x² − 2x³, held beyond 0 and 1.
double SmoothStep(double x);

// Moves a joint along those of its axes that the selector takes in.
void MoveChosen(const Motion& motion, int joint, const Eigen::Vector3d& world_position,
                solve::Pose& pose);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_LOCAL_CHANGE_H_
