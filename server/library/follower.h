#ifndef PEGBAR_SERVER_LIBRARY_FOLLOWER_H_
#define PEGBAR_SERVER_LIBRARY_FOLLOWER_H_

#include <atomic>
#include <map>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/synchronization/mutex.h"
#include "server/library/library.h"
#include "server/library/stored_source.h"
#include "storage/sharing.h"

namespace pegbar::library {

// Brings into a library what other servers have written to its store: tokens, commits, locks,
// presences and the effects of pruning. Thread-safe.
class Follower {
 public:
  Follower(Library& library, StoredSource& source, storage::Sharing& sharing)
      : library_(library), source_(source), sharing_(sharing) {}

  // Takes in all that was stored before this call. Callers at one time share a query.
  absl::Status CatchUp();

  // Takes the store's turn and catches up. No other server commits until this thread ends it.
  absl::Status TakeTurn();
  void EndTurn() { sharing_.EndTurn(); }

  // As far as it has caught up.
  storage::Mark chunk_removals() const { return chunk_removals_.load(); }
  storage::Mark roll_call() const { return roll_call_.load(); }

 private:
  absl::Status Reach(const storage::SharedState& state);
  absl::Status FollowLog(model::Revision head);
  // Calls `load` if that family of leases has changed since it last succeeded.
  absl::Status Reload(const storage::SharedState& state, std::string_view prefix,
                      absl::FunctionRef<absl::Status()> load) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Library& library_;
  StoredSource& source_;
  storage::Sharing& sharing_;

  absl::Mutex polling_ ABSL_ACQUIRED_BEFORE(mutex_);
  std::atomic<int64_t> polls_begun_ = 0;
  absl::Status last_poll_ ABSL_GUARDED_BY(polling_);

  absl::Mutex mutex_;
  std::map<std::string_view, storage::Mark> leases_ ABSL_GUARDED_BY(mutex_);
  storage::Mark notices_ ABSL_GUARDED_BY(mutex_) = 0;
  std::atomic<storage::Mark> chunk_removals_ = 0;
  std::atomic<storage::Mark> roll_call_ = 0;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_FOLLOWER_H_
