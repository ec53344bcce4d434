#ifndef PEGBAR_SERVER_TOOLS_PHYSICS_ONWARD_H_
#define PEGBAR_SERVER_TOOLS_PHYSICS_ONWARD_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "pegbar/v1/tool_scope.pb.h"
#include "server/tools/motion/motion.h"
#include "server/tools/plan.h"

namespace pegbar::tools {

// Takes the range's motion, and the same followed by what moves along with it. Gives what the
// second becomes, on any frames.
using OnwardChange =
    absl::FunctionRef<absl::StatusOr<Motion>(const Motion& range, const Motion& whole, Plan&)>;

// As ChangeMotion for one slot, but if `moves_on`, all after the range changes too.
absl::StatusOr<Plan> ChangeOnward(const model::Snapshot& snapshot, const v1::ToolScope& scope,
                                  const std::string& layer_name, bool moves_on,
                                  OnwardChange change);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_PHYSICS_ONWARD_H_
