#ifndef PEGBAR_SERVER_TOOLS_PLAN_H_
#define PEGBAR_SERVER_TOOLS_PLAN_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/edit/apply.h"
#include "server/model/error.h"

namespace pegbar::tools {

// What a tool has worked out.
struct Plan {
  edit::Edits edits;
  v1::EditResult result;  // It gets the first id that the edits create, but for events', and their
                          // count of keys.
  std::vector<std::string> warnings;
};

// Applies the plan that `make` gives for the transaction's state. That depends only on `request`,
// the working library and what evaluating `subjects` reads, and is cached by them.
edit::Result CarryOut(edit::Transaction& transaction, const google::protobuf::Message& request,
                      const std::vector<model::BlockPtr>& subjects,
                      absl::FunctionRef<absl::StatusOr<Plan>(const model::Snapshot&)> make);

// Fails with LIBRARY_ABSENT if it is a placeholder, or one lies beneath it.
absl::Status CheckComplete(const model::Snapshot& snapshot, const model::BlockPtr& source);

// For keys that are solved through a stack of which a part is absent.
absl::Status WarnOfPlaceholders(edit::Transaction& transaction, const model::BlockPtr& keyed);

// The snapshot with the edits applied, unchecked.
absl::StatusOr<model::Snapshot> TryOut(const model::Snapshot& snapshot, const edit::Edits& edits);

template <typename... Parts>
absl::Status Unsolvable(const Parts&... parts) {
  return model::Error(v1::ERROR_REASON_UNSOLVABLE, parts...);
}

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_PLAN_H_
