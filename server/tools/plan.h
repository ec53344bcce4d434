#ifndef PEGBAR_SERVER_TOOLS_PLAN_H_
#define PEGBAR_SERVER_TOOLS_PLAN_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "server/edit/apply.h"
#include "server/model/error.h"

namespace pegbar::tools {

// What a tool has worked out.
struct Plan {
  edit::Edits edits;
  v1::EditResult result;  // It gets the first id that the edits create, but for events', and the
                          // count of the keys that they set.
  std::vector<std::string> warnings;
};

// The plans of one commit, worked out before its turn so that nobody waits for them. For one thread
// at a time.
class Rehearsal {
 public:
  // What a tool worked out, or why it could not.
  struct Outcome;

  // Calls `work`, and keeps the plans that it carries out.
  void Record(absl::FunctionRef<void()> work);
  // Calls `work`, which finds those plans. If `strict`, a tool whose input has changed since fails
  // instead of working again, and this returns false.
  bool Replay(bool strict, absl::FunctionRef<void()> work);

  absl::StatusOr<std::shared_ptr<const Outcome>> Find(
      const model::Digest& key,
      absl::FunctionRef<absl::StatusOr<std::shared_ptr<const Outcome>>()> work_out);

 private:
  absl::flat_hash_map<model::Digest, std::shared_ptr<const Outcome>> kept_;
  bool strict_ = false;
  bool missed_ = false;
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
