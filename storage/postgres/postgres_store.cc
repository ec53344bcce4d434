#include "storage/postgres/postgres_store.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "storage/postgres/all_rows.h"
#include "storage/postgres/reads.h"
#include "storage/postgres/schema.h"
#include "storage/postgres/searcher.h"
#include "storage/postgres/writer.h"

namespace pegbar::storage {
namespace {

using postgres::AllMigrations;
using postgres::Batch;
using postgres::Connection;
using MaybeBytes = absl::StatusOr<std::optional<std::string>>;
using MaybeConnection = absl::StatusOr<std::unique_ptr<Connection>>;

absl::Status ReadOnly() {
  return absl::FailedPreconditionError("The store is open only to be read.");
}

class PostgresStore final : public Store {
 public:
  // Without a `url` it only reads, within the transaction that `first` is in.
  PostgresStore(const std::optional<PostgresUrl>& url, std::unique_ptr<Connection> first)
      : pool_(url, std::move(first)) {
    if (url) writer_.emplace(*url, pool_);
  }

  Sharing* sharing() override { return writer_ ? &*writer_ : nullptr; }

  absl::StatusOr<Revision> Head() override { return postgres::Head(pool_); }
  MaybeBytes ReadRecord(std::string_view key, Revision at) override {
    return postgres::ReadRecord(pool_, key, at);
  }
  absl::StatusOr<std::vector<Record>> ScanRecords(std::string_view prefix, std::string_view after,
                                                  size_t limit, Revision at) override {
    return postgres::ScanRecords(pool_, prefix, after, limit, at);
  }
  absl::StatusOr<std::vector<LogEntry>> ReadLog(std::string_view scope, Revision after,
                                                Revision through, size_t limit) override {
    return postgres::ReadLog(pool_, scope, after, through, limit);
  }
  absl::StatusOr<std::vector<LogEntry>> ReadLogBack(std::string_view scope, Revision through,
                                                    size_t limit) override {
    return postgres::ReadLogBack(pool_, scope, through, limit);
  }
  absl::StatusOr<Revision> LastChange(std::string_view scope, Revision at) override {
    return postgres::LastChange(pool_, scope, at);
  }
  absl::StatusOr<std::optional<LogEntry>> FindRequest(std::string_view request_id) override {
    return postgres::FindRequest(pool_, request_id);
  }
  absl::StatusOr<std::optional<Item>> ReadItem(std::string_view key) override {
    return postgres::ReadItem(pool_, key);
  }
  absl::StatusOr<SearchPage> Search(const SearchQuery& query) override {
    return searcher_.Search(pool_, query);
  }
  MaybeBytes ReadChunk(std::string_view hash) override { return postgres::ReadChunk(pool_, hash); }
  MaybeBytes ReadLeased(std::string_view key, absl::Time now) override {
    return postgres::ReadLeased(pool_, key, now);
  }
  absl::StatusOr<std::vector<Record>> ScanLeased(std::string_view prefix, absl::Time now) override {
    return postgres::ScanLeased(pool_, prefix, now);
  }
  absl::StatusOr<std::vector<RecordVersion>> ScanVersions(int64_t after) override {
    return postgres::ScanVersions(pool_, after);
  }
  absl::StatusOr<std::vector<ChunkStub>> ScanChunks(int64_t after) override {
    return postgres::ScanChunks(pool_, after);
  }

  absl::Status Append(Revision head, std::span<const Commit> commits) override {
    return writer_ ? writer_->Append(head, commits) : ReadOnly();
  }
  absl::Status PutChunks(std::span<const Chunk> chunks) override {
    return writer_ ? writer_->PutChunks(chunks) : ReadOnly();
  }
  absl::Status PutLeased(std::string_view key, std::string_view value, absl::Time now,
                         absl::Duration lifetime) override {
    return writer_ ? writer_->PutLeased(key, value, now, lifetime) : ReadOnly();
  }
  absl::Status RemoveLeased(std::string_view key) override {
    return writer_ ? writer_->RemoveLeased(key) : ReadOnly();
  }
  absl::Status RemoveVersions(std::span<const int64_t> positions) override {
    return writer_ ? writer_->RemoveVersions(positions) : ReadOnly();
  }
  absl::Status RemoveChunks(std::span<const std::string> hashes) override {
    return writer_ ? writer_->RemoveChunks(hashes) : ReadOnly();
  }

 private:
  postgres::Pool pool_;
  std::optional<postgres::Writer> writer_;
  postgres::Searcher searcher_;
};

absl::StatusOr<int64_t> ExistingFormat(Connection& connection, const PostgresUrl& url) {
  absl::StatusOr<int64_t> format = FormatOf(connection, url, std::ssize(AllMigrations()));
  if (!format.ok() || *format > 0) return format;
  return absl::FailedPreconditionError(absl::StrCat("There is no store in ", url.shown, "."));
}

// A connection that sees the store as it is now for as long as it lasts.
MaybeConnection OpenFrozen(const PostgresUrl& url) {
  MaybeConnection connection = Connection::Open(url);
  if (!connection.ok()) return connection;
  absl::Status status =
      (*connection)->ExecuteScript("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  if (!status.ok()) return status;
  const absl::StatusOr<int64_t> format = ExistingFormat(**connection, url);
  if (!format.ok()) return format.status();
  if (*format == std::ssize(AllMigrations())) return connection;
  return absl::FailedPreconditionError(
      absl::StrCat("The store in ", url.shown, " has the older format ", *format,
                   ". Serve or reindex it once, which upgrades it."));
}

// A connection in a transaction that has the turn, and in which the store has the newest format.
MaybeConnection OpenMigrated(const PostgresUrl& url, const char* begin) {
  MaybeConnection connection = Connection::Open(url);
  if (!connection.ok()) return connection;
  absl::Status status = (*connection)->ExecuteScript(begin);
  if (status.ok()) status = Migrate(**connection, url, AllMigrations());
  if (!status.ok()) return status;
  return connection;
}

absl::Status CheckUnused(Connection& connection, const PostgresUrl& url) {
  // A server that is running has a lease.
  Batch batch;
  batch.Add("DELETE FROM leases WHERE expiry <= $1", absl::ToUnixMicros(absl::Now()))
      .Add("SELECT FROM head WHERE revision > 0 OR EXISTS (TABLE leases) OR EXISTS (TABLE chunks)");
  const absl::StatusOr<postgres::Result> used = connection.Run(batch);
  if (!used.ok() || used->empty()) return used.status();
  return absl::FailedPreconditionError(absl::StrCat(
      "The database ", url.shown, " holds a store, or a server is using it. Choose an empty one."));
}

// After an error, COMMIT would roll back and succeed.
absl::Status CommitOrFail(Connection& connection) {
  return connection.ExecuteScript("SELECT; COMMIT");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenPostgresStore(const PostgresUrl& url) {
  // As with any turn, a process that freezes here must not keep it.
  MaybeConnection connection =
      OpenMigrated(url, "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s'");
  if (!connection.ok()) return connection.status();
  if (absl::Status status = CommitOrFail(**connection); !status.ok()) return status;
  return std::make_unique<PostgresStore>(url, *std::move(connection));
}

absl::Status CheckPostgresStoreExists(const PostgresUrl& url) {
  const MaybeConnection connection = Connection::Open(url);
  return connection.ok() ? ExistingFormat(**connection, url).status() : connection.status();
}

absl::StatusOr<std::unique_ptr<Store>> InspectPostgresStore(const PostgresUrl& url,
                                                            const Verification& verification) {
  MaybeConnection connection = OpenFrozen(url);
  if (!connection.ok()) return connection.status();
  if (absl::Status status = Verify(**connection, verification); !status.ok()) return status;
  return std::make_unique<PostgresStore>(std::nullopt, *std::move(connection));
}

absl::Status ExportPostgresStore(const PostgresUrl& url, RowSink& sink) {
  const MaybeConnection connection = OpenFrozen(url);
  return connection.ok() ? ReadAllRows(**connection, sink) : connection.status();
}

absl::Status FillPostgresStore(const PostgresUrl& url, const Filling& filling) {
  MaybeConnection opened = OpenMigrated(url, "BEGIN");
  if (!opened.ok()) return opened.status();
  Connection& connection = **opened;
  absl::Status status = CheckUnused(connection, url);
  if (status.ok()) status = WriteAllRows(connection, filling);
  if (status.ok()) status = ReadAllRows(connection, filling.read_back);
  if (status.ok()) status = Verify(connection, filling.verification);
  PostgresStore filled(std::nullopt, *std::move(opened));
  if (status.ok()) status = filling.approve(filled);
  return status.ok() ? CommitOrFail(connection) : status;
}

}  // namespace pegbar::storage
