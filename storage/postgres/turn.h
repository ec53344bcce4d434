#ifndef PEGBAR_STORAGE_POSTGRES_TURN_H_
#define PEGBAR_STORAGE_POSTGRES_TURN_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>

#include "absl/synchronization/notification.h"
#include "storage/postgres/connection.h"

namespace pegbar::storage::postgres {

// The turn to write, which is a lock of one session's. Its holder writes through that session, so
// nothing is written once the turn is lost. PostgreSQL ends the session if it falls silent, and
// a waiter does if it stops in the middle of a statement. So a
// process that freezes holds up the others only briefly. Thread-safe.
class Turn {
 public:
  explicit Turn(PostgresUrl url);
  ~Turn();

  // Waits for it, and then runs what `add` puts in the batch. After a failure it is not held.
  absl::StatusOr<Result> Take(absl::FunctionRef<void(Batch&)> add);
  // By this thread, which includes one that it has lost.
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
