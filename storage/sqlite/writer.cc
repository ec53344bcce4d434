#include "storage/sqlite/writer.h"

#include <sys/stat.h>

#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace pegbar::storage::sqlite {
namespace {

// Sizes of the write-ahead log, in pages of 4 KiB.
constexpr int kCheckpointPages = 3'000;
constexpr int kRestartPages = 4'000;

constexpr absl::Duration kPatienceWithReaders = absl::Seconds(2);

// A commit's last write is the one that marks it as complete, so a failed write leaves nothing that
// recovery would accept. After a failed sync, or anything later, it may be on disk or not.
bool FailedBeforeCommitMark(int code) { return code == SQLITE_FULL || code == SQLITE_IOERR_WRITE; }

// Waits for the reads under way, and has the log start over. SQLite alone would wait for one
// reader's lock, which newer readers can hand on among themselves for ever; each passive round
// looks afresh.
bool RestartLog(sqlite3* database) {
  const absl::Time deadline = absl::Now() + kPatienceWithReaders;
  for (int pages = 0, copied = 0; absl::Now() < deadline; absl::SleepFor(absl::Milliseconds(1))) {
    const int code =
        sqlite3_wal_checkpoint_v2(database, "main", SQLITE_CHECKPOINT_PASSIVE, &pages, &copied);
    if (code != SQLITE_OK) return false;
    if (copied < pages) continue;
    return sqlite3_wal_checkpoint_v2(database, "main", SQLITE_CHECKPOINT_RESTART, nullptr,
                                     nullptr) == SQLITE_OK;
  }
  return false;
}

}  // namespace

Writer::Writer(std::unique_ptr<Connection> connection) : connection_(std::move(connection)) {
  // This also turns off SQLite's own checkpoints.
  const auto note_size = [](void* log_pages, sqlite3*, const char*, int pages) {
    *static_cast<int*>(log_pages) = pages;
    return SQLITE_OK;
  };
  sqlite3_wal_hook(connection_->handle(), note_size, &log_pages_);
  const std::string database = sqlite3_db_filename(connection_->handle(), "main");
  for (const std::string& path : {database, database + "-wal"}) {
    struct stat file;
    if (stat(path.c_str(), &file) == 0) files_.push_back({path, file.st_dev, file.st_ino});
  }
}

// Writes to a file that has lost its name succeed, and are gone once the server stops.
absl::Status Writer::CheckFilesInPlace() const {
  for (const auto& [path, device, inode] : files_) {
    struct stat file;
    if (stat(path.c_str(), &file) == 0 && file.st_dev == device && file.st_ino == inode) continue;
    return absl::UnavailableError(absl::StrCat(
        "Writing has stopped, because ", path,
        " was deleted, moved or replaced. Put it back, or export what can still be read before "
        "you stop the server, and restore a backup."));
  }
  return absl::OkStatus();
}

absl::Status Writer::Transact(absl::FunctionRef<absl::Status(Connection&)> body) {
  AwaitTurn();
  const absl::Cleanup end_turn = [this] { EndTurn(); };
  if (absl::Status status = CheckNotStopped(); !status.ok()) return status;
  // Not after the commit, which readers would then see long before its caller can announce it.
  Checkpoint();
  absl::Status status = Commit(body);
  if (!status.ok() && sqlite3_get_autocommit(connection_->handle()) == 0) {
    if (absl::Status undone = connection_->Execute("ROLLBACK"); !undone.ok()) return Stop(undone);
  }
  return status;
}

// A plain mutex would let a caller in a loop take it again ahead of those who wait.
void Writer::AwaitTurn() {
  absl::MutexLock lock(&mutex_);
  const auto is_called = [this, ticket = next_ticket_++]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return current_ticket_ == ticket;
  };
  mutex_.Await(absl::Condition(&is_called));
}

void Writer::EndTurn() {
  absl::MutexLock lock(&mutex_);
  ++current_ticket_;
}

absl::Status Writer::Commit(absl::FunctionRef<absl::Status(Connection&)> body) {
  if (absl::Status status = connection_->Execute("BEGIN IMMEDIATE"); !status.ok()) return status;
  if (absl::Status status = body(*connection_); !status.ok()) return status;
  Query commit = connection_->Select("COMMIT");
  commit.Next();
  if (commit.status().ok() || FailedBeforeCommitMark(connection_->last_code())) {
    return commit.status();
  }
  return Stop(commit.status());
}

absl::Status Writer::Stop(const absl::Status& cause) {
  stopped_ = absl::UnavailableError(
      absl::StrCat("Writing has stopped, because a write may or may not have reached the disk. ",
                   absl::IsResourceExhausted(cause) ? "The disk is full." : cause.message(),
                   " Check the disk and restart the server."));
  has_stopped_ = true;
  return stopped_;
}

// The log starts over only at a moment when nobody reads from it, which overlapping readers can put
// off for ever. So a large log waits for the reads under way; new reads are not held up. A failed
// checkpoint loses nothing, and the next commit tries again.
void Writer::Checkpoint() {
  const int pages = std::exchange(log_pages_, 0);
  if (pages == 0) return;
  if (pages < log_pages_at_failed_restart_) log_pages_at_failed_restart_ = 0;
  if (pages < kCheckpointPages) return;
  // Another program's long read must not make every commit wait.
  if (pages >= log_pages_at_failed_restart_ + kRestartPages) {
    log_pages_at_failed_restart_ = RestartLog(connection_->handle()) ? 0 : pages;
  } else {
    sqlite3_wal_checkpoint_v2(connection_->handle(), "main", SQLITE_CHECKPOINT_PASSIVE, nullptr,
                              nullptr);
  }
}

}  // namespace pegbar::storage::sqlite
