#ifndef PEGBAR_STORAGE_SQLITE_WRITER_H_
#define PEGBAR_STORAGE_SQLITE_WRITER_H_

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "storage/sqlite/connection.h"

namespace pegbar::storage::sqlite {

// The one connection that writes and checkpoints. With two, SQLite before 3.51.3 can lose commits
// when it resets the write-ahead log. Thread-safe.
class Writer {
 public:
  explicit Writer(std::unique_ptr<Connection> connection);

  // Commits what `body` wrote if it returns OK, and otherwise rolls it back. Callers take turns in
  // order of arrival. Once the outcome of a transaction is unknown, all later ones fail.
  absl::Status Transact(absl::FunctionRef<absl::Status(Connection&)> body);

  // Fails if Transact would, whatever its body.
  absl::Status CheckNotStopped() const { return has_stopped_ ? stopped_ : CheckFilesInPlace(); }

 private:
  struct OpenFile {
    std::string path;
    dev_t device;
    ino_t inode;
  };

  absl::Status CheckFilesInPlace() const;
  void AwaitTurn();
  void EndTurn();
  absl::Status Commit(absl::FunctionRef<absl::Status(Connection&)> body);
  absl::Status Stop(const absl::Status& cause);
  void Checkpoint();

  absl::Mutex mutex_;
  uint64_t next_ticket_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t current_ticket_ ABSL_GUARDED_BY(mutex_) = 0;

  std::vector<OpenFile> files_;  // The database and its log. Only the constructor changes it.

  absl::Status stopped_;  // Set once, before `has_stopped_`.
  std::atomic<bool> has_stopped_ = false;

  // These belong to the caller whose turn it is.
  int log_pages_ = 0;
  int log_pages_at_failed_restart_ = 0;
  const std::unique_ptr<Connection> connection_;
};

}  // namespace pegbar::storage::sqlite

#endif  // PEGBAR_STORAGE_SQLITE_WRITER_H_
