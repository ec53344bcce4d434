#ifndef PEGBAR_SERVER_LIBRARY_ROLL_H_
#define PEGBAR_SERVER_LIBRARY_ROLL_H_

#include <atomic>
#include <set>
#include <string>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "server/library/follower.h"

namespace pegbar::library {

// This server's place among those that share a store. Each has a lease there, in which it answers
// a pruner's roll calls. Its thread also keeps the follower going while no call does. Thread-safe.
class Roll {
 public:
  Roll(Library& library, Follower& follower);
  ~Roll();

  // Signs in and catches up, and from then on stays so.
  absl::Status Join();

  // After it succeeds, the library's Retention knows of all pruning that came before this call.
  // That is free, unless the lease may have run out, so that a pruner would not have waited.
  absl::Status Confirm();
  // False if the lease has not been renewed of late, so that Confirm would wait.
  bool is_trusted() const;

  // Waits until no other server prunes, and keeps them from it until EndPruning.
  absl::Status BeginPruning(const std::string& owner);
  void EndPruning();

  // Waits until every server has caught up with this moment. Returns the revisions that they read.
  absl::StatusOr<std::set<model::Revision>> Call();

 private:
  struct Member {
    storage::Mark answered = 0;
    bool prunes = false;
    std::set<model::Revision> held;
  };

  absl::StatusOr<std::vector<Member>> Members() const;
  absl::Status Renew() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status RenewIfDue();
  void Work();

  Library& library_;
  Follower& follower_;
  const std::string key_;

  absl::Mutex mutex_;
  Member own_ ABSL_GUARDED_BY(mutex_);
  std::atomic<int64_t> renewed_unix_micros_ = 0;

  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_ROLL_H_
