#ifndef PEGBAR_SERVER_TOOLS_RIG_OVERRULE_H_
#define PEGBAR_SERVER_TOOLS_RIG_OVERRULE_H_

#include <optional>
#include <span>

#include "pegbar/v1/tool_scope.pb.h"
#include "server/tools/motion/motion.h"
#include "server/tools/plan.h"

// A tool's result goes to the layers, and a rig may then pose the same joints otherwise.

namespace pegbar::tools {

// What a tool has set in the world: where a point of a joint's own space is, how the joint is
// turned, or both.
struct Placed {
  int joint = 0;
  std::optional<Eigen::Vector3d> point = Eigen::Vector3d::Zero();
  bool rotation = false;
};

// Runs the rigs on the samples of a result from `first` to `last`. If they change what was placed,
// the plan gets a warning, and its solver has not converged.
absl::Status NoteIfRigOverrules(const model::Snapshot& snapshot, const v1::ToolScope& scope,
                                const Motion& result, std::span<const Placed> placed, int first,
                                int last, Plan& plan);

// For a tool that moves a whole figure, and cannot know which of a rig's controls are places.
absl::Status WarnIfRigIsLeftBehind(const model::Snapshot& snapshot, const v1::ToolScope& scope,
                                   const Motion& result, Plan& plan);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_RIG_OVERRULE_H_
