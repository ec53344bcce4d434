#include "storage/sqlite/sqlite_store.h"

#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "storage/sqlite/chunk_table.h"
#include "storage/sqlite/folder_lock.h"
#include "storage/sqlite/item_table.h"
#include "storage/sqlite/lease_table.h"
#include "storage/sqlite/log_table.h"
#include "storage/sqlite/pruning.h"
#include "storage/sqlite/reader_pool.h"
#include "storage/sqlite/record_table.h"
#include "storage/sqlite/schema.h"
#include "storage/sqlite/searcher.h"
#include "storage/sqlite/verify.h"
#include "storage/sqlite/writer.h"

namespace pegbar::storage {
namespace {

using sqlite::Connection;
using sqlite::kDatabaseFile;

// One transaction of PutChunks takes a few milliseconds, and no Append waits longer for it.
constexpr size_t kBatchBytes = 512 << 10;
constexpr size_t kBatchChunks = 256;

std::span<const Chunk> FirstBatch(std::span<const Chunk> chunks) {
  size_t count = 0;
  for (size_t bytes = 0; count < chunks.size() && count < kBatchChunks && bytes < kBatchBytes;) {
    bytes += chunks[count++].data.size();
  }
  return chunks.first(count);
}

absl::Status WriteCommit(Connection& connection, Revision revision, const Commit& commit) {
  if (absl::Status status = WriteLogEntry(connection, revision, commit); !status.ok()) {
    return status;
  }
  for (const RecordWrite& write : commit.writes) {
    if (absl::Status status = WriteRecord(connection, revision, write); !status.ok()) return status;
  }
  if (commit.resets_items) {
    if (absl::Status status = ResetItems(connection, revision); !status.ok()) return status;
  }
  for (const ItemWrite& write : commit.items) {
    if (absl::Status status = WriteItem(connection, revision, write); !status.ok()) return status;
  }
  return WriteChunks(connection, commit.chunks);
}

absl::Status WriteCommits(Connection& connection, Revision head, std::span<const Commit> commits) {
  const absl::StatusOr<Revision> stored_head = Head(connection);
  if (!stored_head.ok()) return stored_head.status();
  if (*stored_head != head) {
    return absl::AbortedError(
        absl::StrCat("The head is revision ", *stored_head, ", not ", head, "."));
  }
  for (const Commit& commit : commits) {
    if (absl::Status status = WriteCommit(connection, ++head, commit); !status.ok()) return status;
  }
  return absl::OkStatus();
}

class SqliteStore final : public Store {
 public:
  SqliteStore(sqlite::FolderLock lock, std::unique_ptr<Connection> connection,
              const std::filesystem::path& file)
      : lock_(std::move(lock)), writer_(std::in_place, std::move(connection)), readers_(file) {}

  // Read-only.
  SqliteStore(std::unique_ptr<Connection> frozen, const std::filesystem::path& file)
      : readers_(file, std::move(frozen)) {}

  absl::Status CheckWritable() override {
    return writer_ ? writer_->CheckNotStopped() : absl::OkStatus();
  }

  absl::StatusOr<Revision> Head() override { return readers_.Read(sqlite::Head); }

  absl::Status Append(Revision head, std::span<const Commit> commits) override {
    return Transact(
        [&](Connection& connection) { return WriteCommits(connection, head, commits); });
  }

  absl::StatusOr<std::optional<std::string>> ReadRecord(std::string_view key,
                                                        Revision at) override {
    return readers_.Read(sqlite::ReadRecord, key, at);
  }

  absl::StatusOr<std::vector<Record>> ScanRecords(std::string_view prefix, std::string_view after,
                                                  size_t limit, Revision at) override {
    return readers_.Read(sqlite::ScanRecords, prefix, after, limit, at);
  }

  absl::StatusOr<std::vector<LogEntry>> ReadLog(std::string_view scope, Revision after,
                                                Revision through, size_t limit) override {
    return readers_.Read(sqlite::ReadLog, scope, after, through, limit);
  }

  absl::StatusOr<std::vector<LogEntry>> ReadLogBack(std::string_view scope, Revision through,
                                                    size_t limit) override {
    return readers_.Read(sqlite::ReadLogBack, scope, through, limit);
  }

  absl::StatusOr<Revision> LastChange(std::string_view scope, Revision at) override {
    return readers_.Read(sqlite::LastChange, scope, at);
  }

  absl::StatusOr<std::optional<LogEntry>> FindRequest(std::string_view request_id) override {
    return readers_.Read(sqlite::FindRequest, request_id);
  }

  absl::StatusOr<std::optional<Item>> ReadItem(std::string_view key) override {
    return readers_.Read(sqlite::ReadItem, key);
  }

  absl::StatusOr<SearchPage> Search(const SearchQuery& query) override {
    return readers_.Read(
        [&](Connection& connection) { return searcher_.Search(connection, query); });
  }

  absl::Status PutChunks(std::span<const Chunk> chunks) override {
    while (!chunks.empty()) {
      const std::span<const Chunk> batch = FirstBatch(chunks);
      const absl::Status status =
          Transact([batch](Connection& connection) { return WriteChunks(connection, batch); });
      if (!status.ok()) return status;
      chunks = chunks.subspan(batch.size());
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<std::string>> ReadChunk(std::string_view hash) override {
    return readers_.Read(sqlite::ReadChunk, hash);
  }

  absl::Status PutLeased(std::string_view key, std::string_view value, absl::Time now,
                         absl::Duration lifetime) override {
    return Transact([&](Connection& connection) {
      return sqlite::PutLeased(connection, key, value, now, lifetime);
    });
  }

  absl::StatusOr<std::optional<std::string>> ReadLeased(std::string_view key,
                                                        absl::Time now) override {
    return readers_.Read(sqlite::ReadLeased, key, now);
  }

  absl::StatusOr<std::vector<Record>> ScanLeased(std::string_view prefix, absl::Time now) override {
    return readers_.Read(sqlite::ScanLeased, prefix, now);
  }

  absl::Status RemoveLeased(std::string_view key) override {
    return Transact([&](Connection& connection) { return sqlite::RemoveLeased(connection, key); });
  }

  absl::StatusOr<std::vector<RecordVersion>> ScanVersions(int64_t after) override {
    return readers_.Read(sqlite::ScanVersions, after);
  }

  absl::Status RemoveVersions(std::span<const int64_t> positions) override {
    return Transact(
        [&](Connection& connection) { return sqlite::RemoveVersions(connection, positions); });
  }

  absl::StatusOr<std::vector<ChunkStub>> ScanChunks(int64_t after) override {
    return readers_.Read(sqlite::ScanChunks, after);
  }

  absl::Status RemoveChunks(std::span<const std::string> hashes) override {
    return Transact(
        [&](Connection& connection) { return sqlite::RemoveChunks(connection, hashes); });
  }

 private:
  absl::Status Transact(absl::FunctionRef<absl::Status(Connection&)> body) {
    if (!writer_) return absl::FailedPreconditionError("The store is open only to be read.");
    return writer_->Transact(body);
  }

  // The readers close first, so that the writer folds the log into the file, still under the lock.
  std::optional<sqlite::FolderLock> lock_;
  std::optional<sqlite::Writer> writer_;
  sqlite::ReaderPool readers_;
  sqlite::Searcher searcher_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::filesystem::path& folder) {
  // Readers open later, perhaps under another working directory.
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(folder, error);
  if (error) {
    return absl::FailedPreconditionError(
        absl::StrCat("Cannot use the folder \"", folder.string(), "\": ", error.message(), "."));
  }
  absl::StatusOr<sqlite::FolderLock> lock = sqlite::FolderLock::Acquire(absolute);
  if (!lock.ok()) return lock.status();
  const std::filesystem::path file = absolute / kDatabaseFile;
  absl::StatusOr<std::unique_ptr<Connection>> connection = sqlite::OpenDatabase(file);
  if (!connection.ok()) return connection.status();
  // Every time, since the server that created the file may have died before it got this far.
  if (absl::Status status = sqlite::SyncFolder(absolute); !status.ok()) return status;
  return std::make_unique<SqliteStore>(*std::move(lock), *std::move(connection), file);
}

absl::Status CheckSqliteStoreExists(const std::filesystem::path& folder) {
  std::error_code error;
  if (std::filesystem::is_regular_file(folder / kDatabaseFile, error)) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat("There is no store in ", folder.string(),
                                                    error ? ": " + error.message() : "", "."));
}

absl::StatusOr<std::unique_ptr<Store>> InspectSqliteStore(const std::filesystem::path& folder,
                                                          const Verification& verification) {
  if (absl::Status status = CheckSqliteStoreExists(folder); !status.ok()) return status;
  const std::filesystem::path file = folder / kDatabaseFile;
  absl::StatusOr<std::unique_ptr<Connection>> connection = sqlite::OpenDatabaseFrozen(file);
  if (!connection.ok()) return connection.status();
  sqlite::Verify(**connection, verification);
  return std::make_unique<SqliteStore>(*std::move(connection), file);
}

}  // namespace pegbar::storage
