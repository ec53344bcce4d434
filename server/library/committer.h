#ifndef PEGBAR_SERVER_LIBRARY_COMMITTER_H_
#define PEGBAR_SERVER_LIBRARY_COMMITTER_H_

#include <atomic>
#include <chrono>
#include <functional>
#include <span>
#include <string>
#include <thread>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "server/library/activity.h"
#include "server/library/fair_queue.h"
#include "server/library/proposal.h"
#include "server/library/stored_source.h"
#include "server/model/cancellation.h"

namespace pegbar::library {

class CommitGroup;
class Follower;
class Locks;

// The one thread that commits. Whatever arrives during one sync shares the next, and authors take
// turns. A commit is first durable, then visible, and then acknowledged.
class Committer {
 public:
  using OnCommit = std::function<void(std::span<const model::Id> changed)>;
  using Chore = absl::FunctionRef<absl::Status()>;

  // `on_commit` runs on the commit thread once the new head is visible. With a `follower`, the
  // store is shared, and each group and chore waits for this server's turn there.
  Committer(storage::Store& store, StoredSource& source, const Locks& locks, Follower* follower,
            model::Revision head, OnCommit on_commit);
  ~Committer();

  model::Revision head() const { return head_.load(); }
  // Makes stored commits visible, unless they are already, and calls `on_commit`. Thread-safe.
  void Advance(model::Revision head, std::span<const model::Id> changed);

  int64_t queue_length();
  void SetObserver(CommitObserver observer);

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
    std::chrono::steady_clock::time_point queued = std::chrono::steady_clock::now();
    model::Revision revision = 0;  // If it made one.
    absl::Notification done;
  };

  void Await(const std::string& owner, Waiting& waiting);
  void Work();
  // Does `next`, with the proposals behind it if it is one.
  void Serve(Waiting* next);
  // Gives `first`, and all that wait by now, that reply.
  void FailAll(Waiting* first, const absl::Status& status);
  // Null if none waits.
  Waiting* Next();
  // Commits `first` and those that follow it, and returns a chore that it came to, or null.
  Waiting* CommitFrom(Waiting* first);
  void Store(CommitGroup& group, std::span<Waiting* const> members);
  void Report(const CommitGroup& group, std::span<Waiting* const> members);

  storage::Store& store_;
  StoredSource& source_;
  const Locks& locks_;
  Follower* const follower_;
  const OnCommit on_commit_;
  std::atomic<model::Revision> head_;

  absl::Mutex observer_mutex_;
  CommitObserver observer_ ABSL_GUARDED_BY(observer_mutex_);

  absl::Mutex mutex_;
  FairQueue<Waiting*> queue_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_COMMITTER_H_
