#ifndef PEGBAR_STORAGE_POSTGRES_TURN_H_
#define PEGBAR_STORAGE_POSTGRES_TURN_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>

#include "absl/synchronization/notification.h"
#include "storage/postgres/connection.h"

namespace pegbar::storage::postgres {

// The turn to write: an advisory lock of one session. Its holder writes through that session, so
// nothing is written once the turn is lost. A process that freezes holds up the others only
// briefly: PostgreSQL ends a session that falls silent, and a waiter ends one that stops in the
// middle of a statement. Thread-safe.
class Turn {
 public:
  explicit Turn(PostgresUrl url);
  ~Turn();

  // Waits for it, and then runs what `add` puts in the batch. After a failure it is not held.
  absl::StatusOr<Result> Take(absl::FunctionRef<void(Batch&)> add);
  // Whether this thread has taken it and not ended it, even if it was lost meanwhile.
  bool held() const { return holder_.load() == std::this_thread::get_id(); }

  // These are for its holder.
  absl::Status Transact(const Batch& batch);
  bool lost();
  void End();

 private:
  absl::StatusOr<Result> Lock(const Batch& batch);
  void KeepAlive();
  void EndStalledHolder() const;

  const PostgresUrl url_;
  std::mutex turn_mutex_;  // Locked from Take to End.
  std::atomic<std::thread::id> holder_;
  std::atomic<bool> is_waiting_ = false;
  std::mutex connection_mutex_;
  std::unique_ptr<Connection> connection_;
  absl::Notification closing_;
  std::thread keeper_;
};

}  // namespace pegbar::storage::postgres

#endif  // PEGBAR_STORAGE_POSTGRES_TURN_H_
