#ifndef PEGBAR_SERVER_LIBRARY_COMMITTER_H_
#define PEGBAR_SERVER_LIBRARY_COMMITTER_H_

#include <atomic>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "server/library/proposal.h"
#include "server/library/stored_source.h"

namespace pegbar::library {

// The one thread that commits. Whatever arrives during one sync shares the next.
// A commit is first durable, then visible, and then acknowledged.
class Committer {
 public:
  using OnCommit = std::function<void(std::span<const model::Id> changed)>;

  // `on_commit` runs on the commit thread once the new head is visible.
  Committer(storage::Store& store, StoredSource& source, model::Revision head, OnCommit on_commit);
  ~Committer();

  model::Revision head() const { return head_.load(); }

  // Waits for the outcome, and returns the proposal's reply. Thread-safe.
  absl::StatusOr<std::string> Submit(const Proposal& proposal);

 private:
  struct Waiting {
    const Proposal* proposal = nullptr;
    absl::StatusOr<std::string> reply;
    absl::Notification done;
  };

  void Run();
  void Commit(std::span<Waiting* const> batch);

  storage::Store& store_;
  StoredSource& source_;
  const OnCommit on_commit_;
  std::atomic<model::Revision> head_;

  absl::Mutex mutex_;
  std::deque<Waiting*> queue_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_COMMITTER_H_
