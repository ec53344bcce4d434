#include "storage/sqlite/all_rows.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "storage/checksum.h"
#include "storage/sqlite/chunk_table.h"
#include "storage/sqlite/item_table.h"
#include "storage/sqlite/log_table.h"
#include "storage/sqlite/record_table.h"
#include "storage/sqlite/schema.h"
#include "storage/sqlite/sqlite_store.h"

namespace pegbar::storage {
namespace {

using sqlite::Connection;
using sqlite::NullableBlob;
using sqlite::Query;

// Of a row that starts with (number, name, checksum, value).
absl::Status Check(const Query& row, const char* what) {
  if (row.Integer(2) == Checksum(row.Integer(0), row.Blob(1), row.BlobOrNull(3))) {
    return absl::OkStatus();
  }
  return absl::DataLossError(
      absl::StrCat("A ", what, " is damaged. Run pegbard check to see which."));
}

absl::Status TakeEntry(Connection& /*connection*/, const Query& row, RowSink& sink) {
  const absl::Status status = Check(row, "log entry");
  return status.ok() ? sink.AddEntry(row.Integer(0), row.Blob(1), row.Blob(3)) : status;
}

absl::Status TakeScope(Connection& /*connection*/, const Query& row, RowSink& sink) {
  return sink.AddScope(row.Blob(0), row.Integer(1));
}

absl::Status TakeVersion(Connection& /*connection*/, const Query& row, RowSink& sink) {
  const absl::Status status = Check(row, "record");
  return status.ok() ? sink.AddVersion(row.Blob(1), row.Integer(0), row.BlobOrNull(3)) : status;
}

absl::Status TakeChunk(Connection& /*connection*/, const Query& row, RowSink& sink) {
  return sink.AddChunk(row.Blob(0), row.Blob(1));
}

absl::Status TakeLease(Connection& /*connection*/, const Query& row, RowSink& sink) {
  const absl::Status status = Check(row, "token, lock or upload");
  return status.ok() ? sink.AddLease(row.Blob(1), row.Integer(0), row.Blob(3)) : status;
}

absl::Status TakeItem(Connection& connection, const Query& row, RowSink& sink) {
  const absl::StatusOr<std::optional<Item>> item = sqlite::ReadItem(connection, row.Blob(0));
  return item.ok() && *item ? sink.AddItem(row.Blob(0), **item) : item.status();
}

constexpr std::pair<const char*, decltype(&TakeEntry)> kTables[] = {
    {"SELECT revision, request_id, checksum, entry FROM log ORDER BY revision", TakeEntry},
    {"SELECT scope, revision FROM log_scopes", TakeScope},
    {"SELECT revision, key, checksum, value FROM record_versions ORDER BY id", TakeVersion},
    {"SELECT hash, data FROM chunks", TakeChunk},
    {"SELECT expiry, key, checksum, value FROM leases", TakeLease},
    {"SELECT key FROM items", TakeItem}};

class RowWriter final : public RowSink {
 public:
  explicit RowWriter(Connection& connection) : connection_(connection) {}

  absl::Status AddEntry(Revision revision, std::string_view request_id,
                        std::string_view entry) override {
    head_ = revision;
    return sqlite::WriteLogEntry(
        connection_, revision,
        {.request_id = std::string(request_id), .entry = std::string(entry)});
  }
  absl::Status AddScope(std::string_view scope, Revision revision) override {
    return connection_.Execute("INSERT INTO log_scopes (scope, revision) VALUES (?, ?)", scope,
                               revision);
  }
  absl::Status AddVersion(std::string_view key, Revision revision, NullableBlob value) override {
    return sqlite::WriteRecord(connection_, revision,
                               {std::string(key), std::optional<std::string>(value)});
  }
  absl::Status AddChunk(std::string_view hash, std::string_view data) override {
    const Chunk chunk{std::string(hash), data};
    return sqlite::WriteChunks(connection_, {&chunk, 1});
  }
  absl::Status AddLease(std::string_view key, int64_t expiry, std::string_view value) override {
    return connection_.Execute(
        "INSERT INTO leases (key, expiry, checksum, value) VALUES (?, ?, ?, ?)", key, expiry,
        Checksum(expiry, key, value), value);
  }
  absl::Status AddItem(std::string_view key, const Item& item) override {
    return sqlite::WriteItem(connection_, head_, {std::string(key), item});
  }

 private:
  Connection& connection_;
  Revision head_ = 0;
};

absl::Status Write(const std::filesystem::path& file, const Filling& filling) {
  const absl::StatusOr<std::unique_ptr<Connection>> connection = sqlite::OpenDatabase(file);
  if (!connection.ok()) return connection.status();
  RowWriter writer(**connection);
  // A log would hold a second copy of it all. Serving the file brings the log back.
  absl::Status status = (*connection)->ExecuteScript("PRAGMA journal_mode = MEMORY; BEGIN");
  if (status.ok()) status = filling.write(writer);
  return status.ok() ? (*connection)->ExecuteScript("COMMIT") : status;
}

}  // namespace

absl::Status ExportSqliteStore(const std::filesystem::path& folder, RowSink& sink) {
  if (absl::Status status = CheckSqliteStoreExists(folder); !status.ok()) return status;
  const absl::StatusOr<std::unique_ptr<Connection>> connection =
      sqlite::OpenDatabaseFrozen(folder / sqlite::kDatabaseFile);
  if (!connection.ok()) return connection.status();
  for (const auto& [sql, take] : kTables) {
    Query rows = (*connection)->Select(sql);
    while (rows.Next()) {
      if (absl::Status status = take(**connection, rows, sink); !status.ok()) return status;
    }
    if (!rows.status().ok()) return rows.status();
  }
  return absl::OkStatus();
}

absl::Status FillSqliteStore(const std::filesystem::path& folder, const Filling& filling) {
  absl::Status status = Write(folder / sqlite::kDatabaseFile, filling);
  if (status.ok()) status = ExportSqliteStore(folder, filling.read_back);
  if (!status.ok()) return status;
  const auto filled = InspectSqliteStore(folder, filling.verification);
  return filled.ok() ? filling.approve(**filled) : filled.status();
}

}  // namespace pegbar::storage
