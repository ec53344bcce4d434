#ifndef PEGBAR_SERVER_TOOLS_KEY_VISIBLE_H_
#define PEGBAR_SERVER_TOOLS_KEY_VISIBLE_H_

#include "pegbar/v1/view.pb.h"
#include "server/tools/key_target.h"
#include "server/tools/plan.h"

namespace pegbar::tools {

// The keys of an edit without a player, for what the Animation shows in that view.
absl::StatusOr<Plan> PlanKeys(const model::Snapshot& snapshot, const v1::KeyVisible& edit,
                              KeyTarget target, const v1::View& view);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_KEY_VISIBLE_H_
