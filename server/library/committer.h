#ifndef PEGBAR_SERVER_LIBRARY_COMMITTER_H_
#define PEGBAR_SERVER_LIBRARY_COMMITTER_H_

#include <atomic>
#include <functional>
#include <span>
#include <string>
#include <thread>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "server/library/fair_queue.h"
#include "server/library/proposal.h"
#include "server/library/stored_source.h"
#include "server/model/cancellation.h"

namespace pegbar::library {

class CommitGroup;
class Locks;

// The one thread that commits. Whatever arrives during one sync shares the next, and authors take
// turns. A commit is first durable, then visible, and then acknowledged.
class Committer {
 public:
  using OnCommit = std::function<void(std::span<const model::Id> changed)>;
  using Chore = absl::FunctionRef<absl::Status()>;

  // `on_commit` runs on the commit thread once the new head is visible.
  Committer(storage::Store& store, StoredSource& source, const Locks& locks, model::Revision head,
            OnCommit on_commit);
  ~Committer();

  model::Revision head() const { return head_.load(); }

  // Waits for the outcome, and returns the proposal's reply. Thread-safe.
  absl::StatusOr<std::string> Submit(const Proposal& proposal);
  // Waits for `chore` to run at a moment when every commit is stored or not yet begun. Thread-safe.
  absl::Status Run(const std::string& owner, Chore chore);

 private:
  struct Waiting {
    const Proposal* proposal = nullptr;
    const Chore* chore = nullptr;
    model::Cancellation* cancellation = nullptr;
    absl::StatusOr<std::string> reply;
    absl::Notification done;
  };

  void Await(const std::string& owner, Waiting& waiting);
  void Work();
  // Null if none waits.
  Waiting* Next();
  // Commits `first` and those that follow it, and returns a chore that it came to, or null.
  Waiting* CommitFrom(Waiting* first);
  void Store(CommitGroup& group, std::span<Waiting* const> members);

  storage::Store& store_;
  StoredSource& source_;
  const Locks& locks_;
  const OnCommit on_commit_;
  std::atomic<model::Revision> head_;

  absl::Mutex mutex_;
  FairQueue<Waiting*> queue_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_COMMITTER_H_
