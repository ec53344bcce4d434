#ifndef PEGBAR_SERVER_LIBRARY_RETENTION_H_
#define PEGBAR_SERVER_LIBRARY_RETENTION_H_

#include <atomic>
#include <map>
#include <set>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "server/model/id.h"
#include "storage/store.h"

namespace pegbar::library {

// The revisions that can be read.
struct Retained {
  model::Revision oldest = 0;      // This one and all after it.
  std::set<model::Revision> kept;  // Earlier ones.

  static absl::StatusOr<Retained> Read(storage::Store& store);

  bool Has(model::Revision revision) const { return revision >= oldest || kept.contains(revision); }
  // Any from `from` up to but not including `until`.
  bool HasAny(model::Revision from, model::Revision until) const;
};

// What pruning has left, and which revisions calls are reading. Thread-safe.
class Retention {
 public:
  absl::Status Load(storage::Store& store);
  void Set(Retained retained);
  absl::Status Save(storage::Store& store) const;

  model::Revision oldest() const { return oldest_.load(); }
  // Fails with REVISION_UNAVAILABLE if it is pruned.
  absl::Status Check(model::Revision revision) const;

  // Checks it, and keeps it from pruning until it is released.
  absl::Status Hold(model::Revision revision);
  void Release(model::Revision revision);
  std::set<model::Revision> Held() const;

  // Given what is retained and what is held.
  using Plan = absl::FunctionRef<Retained(const Retained&, const std::set<model::Revision>&)>;
  // Returns what `plan` wants, and unless it is a `trial` retains only that.
  Retained Narrow(Plan plan, bool trial);

 private:
  std::set<model::Revision> HeldLocked() const ABSL_SHARED_LOCKS_REQUIRED(mutex_);
  absl::Status CheckLocked(model::Revision revision) const ABSL_SHARED_LOCKS_REQUIRED(mutex_);

  std::atomic<model::Revision> oldest_ = 0;
  mutable absl::Mutex mutex_;
  Retained retained_ ABSL_GUARDED_BY(mutex_);
  std::map<model::Revision, int> holds_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_RETENTION_H_
