#ifndef PEGBAR_SERVER_EDIT_CONSISTENCY_H_
#define PEGBAR_SERVER_EDIT_CONSISTENCY_H_

#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "server/model/snapshot.h"

namespace pegbar::edit {

// Checks the rules that span records, for one data-block whose records at `changed` keys differ
// between `before` and `after`. Either may be null. It holds for edits and undo alike, and is
// judged on the end result, so a batch may pass through states that break the rules.
absl::Status CheckConsistency(const model::Snapshot& snapshot, const model::DataBlock* before,
                              const model::DataBlock* after,
                              std::span<const std::string_view> changed);

// Whether the change may make an Animation nest deeper or instance more.
bool Reshapes(const model::DataBlock* before, const model::DataBlock* after,
              std::span<const std::string_view> changed);

// Checks the limits of instancing in these Animations, and in all that play them.
absl::Status CheckInstancing(const model::Snapshot& snapshot, std::vector<model::Id> animations);

}  // namespace pegbar::edit

#endif  // PEGBAR_SERVER_EDIT_CONSISTENCY_H_
