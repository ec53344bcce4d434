#ifndef PEGBAR_SERVER_TOOLS_VISIBLE_BATCH_H_
#define PEGBAR_SERVER_TOOLS_VISIBLE_BATCH_H_

#include <span>

#include "server/tools/key_target.h"
#include "server/tools/plan.h"

namespace pegbar::tools {

// The keys of several KeyVisible edits, solved for together, which is much quicker. They set the
// same paths, as the query shows them, on different frames, and there is a target for each. Their
// values are well formed and none is discrete. UNSOLVABLE gives no reason: apply them singly then.
absl::StatusOr<Plan> PlanTogether(const model::Snapshot& snapshot, const v1::PoseQuery& query,
                                  const edit::Edits& edits, std::span<const KeyTarget> targets);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_VISIBLE_BATCH_H_
