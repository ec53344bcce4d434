#ifndef PEGBAR_SERVER_LIBRARY_LOCKS_H_
#define PEGBAR_SERVER_LIBRARY_LOCKS_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "pegbar/v1/team_service.pb.h"
#include "server/edit/transaction.h"
#include "storage/store.h"

namespace pegbar::library {

// The locks that users hold. All but Load and List is for the commit thread, so that a lock comes
// and goes between commits. `head` is as the user sees it.
class Locks {
 public:
  explicit Locks(storage::Store& store) : store_(store) {}
  absl::Status Load(absl::Time now);

  absl::StatusOr<v1::Lock> Acquire(const model::Snapshot& head, const std::string& user,
                                   const v1::AcquireLockRequest& request, absl::Time now);
  absl::StatusOr<v1::ReleaseLockResponse> Release(const model::Snapshot& head,
                                                  const std::string& user,
                                                  const v1::ReleaseLockRequest& request,
                                                  absl::Time now);

  // Fails with LOCKED if the change to `before` is to something that another user has locked.
  absl::Status Check(const model::Snapshot& before, const edit::Change& change,
                     const std::string& user, absl::Time now) const;

  // Those that `head` shows, under their present names, the oldest first.
  absl::StatusOr<std::vector<v1::Lock>> List(const model::Snapshot& head, absl::Time now) const;

 private:
  // Those that have not expired, on one data-block or with an empty id on any.
  std::vector<v1::Lock> On(const model::Id& block, absl::Time now) const;
  absl::StatusOr<v1::Lock> Wanted(const model::Snapshot& head, const std::string& user,
                                  const v1::AcquireLockRequest& request, absl::Time now) const;

  storage::Store& store_;
  mutable absl::Mutex mutex_;
  // By the ids of the data-block and then the lock.
  std::map<std::string, v1::Lock> locks_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_LOCKS_H_
