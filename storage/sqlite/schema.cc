#include "storage/sqlite/schema.h"

#include <cstdint>
#include <iterator>
#include <string>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "storage/sqlite/item_table.h"
#include "storage/sqlite/migrations.h"

namespace pegbar::storage::sqlite {
namespace {

static_assert(SQLITE_VERSION_NUMBER >= 3'037'000, "STRICT tables need SQLite 3.37 or later.");

constexpr int64_t kApplicationId = 0x50656762;  // "Pegb"

// Whatever may be large is in a rowid table, because a search of any other b-tree reads the whole
// of each row that it passes.
constexpr char kTables[] = R"sql(
CREATE TABLE log (
  revision INTEGER PRIMARY KEY,
  request_id BLOB,
  checksum INTEGER NOT NULL,
  entry BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX log_by_request ON log (request_id) WHERE request_id IS NOT NULL;

CREATE TABLE log_scopes (
  scope BLOB NOT NULL,
  revision INTEGER NOT NULL,
  PRIMARY KEY (scope, revision)
) STRICT, WITHOUT ROWID;

CREATE TABLE record_versions (
  id INTEGER PRIMARY KEY,
  key BLOB NOT NULL,
  revision INTEGER NOT NULL,
  checksum INTEGER NOT NULL,
  value BLOB  -- NULL: removed.
) STRICT;
CREATE UNIQUE INDEX record_versions_by_key ON record_versions (key, revision);

-- Each key once, with its latest version, so that a scan never walks through history.
CREATE TABLE record_keys (
  key BLOB PRIMARY KEY,
  revision INTEGER NOT NULL,
  version INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE chunks (
  id INTEGER PRIMARY KEY,
  hash BLOB NOT NULL UNIQUE,
  data BLOB NOT NULL
) STRICT;

CREATE TABLE leases (
  id INTEGER PRIMARY KEY,
  key BLOB NOT NULL UNIQUE,
  expiry INTEGER NOT NULL,  -- Microseconds since 1970.
  checksum INTEGER NOT NULL,
  value BLOB NOT NULL
) STRICT;
CREATE INDEX leases_by_expiry ON leases (expiry);
)sql";

absl::Status CreateTables(Connection& connection) {
  const absl::Status status = connection.ExecuteScript(
      absl::StrCat(kTables, "PRAGMA application_id = ", kApplicationId).c_str());
  return status.ok() ? ResetItems(connection, 0) : status;
}

// One for each format. docs/extending.md says how to add the next.
constexpr Migration kMigrations[] = {CreateTables};
constexpr int64_t kFormatVersion = std::ssize(kMigrations);

// fullfsync is what makes a sync reach the disk on macOS. Some builds zero freed pages by default,
// which would write every expired lease a second time.
constexpr char kSettings[] = R"sql(
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;
PRAGMA journal_mode = WAL;
PRAGMA journal_size_limit = 16777216;
PRAGMA secure_delete = OFF;
PRAGMA cache_size = -16384;
)sql";

absl::Status Foreign(const std::filesystem::path& file) {
  return absl::FailedPreconditionError(
      absl::StrCat("The file ", file.string(),
                   " is not a Pegbar store. Move it away, or choose another folder."));
}

// That of a store that this version can use, or 0 if the file holds nothing yet.
absl::StatusOr<int64_t> FormatOf(Connection& connection, const std::filesystem::path& file) {
  Query query = connection.Select(R"sql(
      SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
      FROM pragma_application_id, pragma_user_version)sql");
  if (!query.Next()) {
    return connection.last_code() == SQLITE_NOTADB ? Foreign(file) : query.status();
  }
  const int64_t application = query.Integer(0);
  const int64_t format = query.Integer(1);
  if (application == 0 && format == 0 && query.Integer(2) == 0) return 0;
  if (application != kApplicationId || format < 1) return Foreign(file);
  if (format > kFormatVersion) {
    return absl::FailedPreconditionError(
        absl::StrCat("The file ", file.string(), " has the newer format ", format,
                     ", and this server reads format ", kFormatVersion, ". Upgrade Pegbar."));
  }
  return format;
}

// SQLite ignores a setting that it cannot honour, so those that durability rests on are read back.
absl::Status Configure(Connection& connection, const std::filesystem::path& file) {
  if (absl::Status status = connection.ExecuteScript(kSettings); !status.ok()) return status;
  const absl::StatusOr<int64_t> durable = connection.SelectInteger(
      "SELECT journal_mode = 'wal' AND synchronous = 2 FROM pragma_journal_mode, "
      "pragma_synchronous");
  if (!durable.ok() || *durable == 1) return durable.status();
  return absl::FailedPreconditionError(
      absl::StrCat("SQLite cannot keep a synced write-ahead log for ", file.string(),
                   ". Choose a folder on a local disk."));
}

absl::Status SetUp(Connection& connection, const std::filesystem::path& file) {
  const absl::StatusOr<int64_t> format = FormatOf(connection, file);
  if (!format.ok()) return format.status();
  if (sqlite3_db_readonly(connection.handle(), "main") == 1) {
    return absl::FailedPreconditionError(
        absl::StrCat("The file ", file.string(), " is read-only. Let this user write it."));
  }
  if (absl::Status status = Configure(connection, file); !status.ok()) return status;
  return Migrate(connection, file, *format, kMigrations);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Connection>> OpenDatabase(const std::filesystem::path& file) {
  // SQLite would take a file of one byte for an empty one, and overwrite it.
  if (std::error_code absent; std::filesystem::file_size(file, absent) == 1) return Foreign(file);
  auto connection = Connection::Open(file, Connection::Access::kReadWrite);
  absl::Status status = connection.ok() ? SetUp(**connection, file) : connection.status();
  if (status.ok()) return connection;
  if (absl::IsFailedPrecondition(status)) return status;
  return absl::Status(status.code(),
                      absl::StrCat("Cannot open ", file.string(), ". ", status.message()));
}

absl::StatusOr<std::unique_ptr<Connection>> OpenDatabaseFrozen(const std::filesystem::path& file) {
  auto connection = Connection::Open(file, Connection::Access::kReadOnly);
  if (!connection.ok()) return connection;
  if (absl::Status status = (*connection)->ExecuteScript("BEGIN"); !status.ok()) return status;
  const absl::StatusOr<int64_t> format = FormatOf(**connection, file);
  if (!format.ok()) return format.status();
  if (*format == 0) return Foreign(file);
  if (*format == kFormatVersion) return connection;
  return absl::FailedPreconditionError(
      absl::StrCat("The file ", file.string(), " has the older format ", *format,
                   ". Serve or reindex it once, which upgrades it."));
}

}  // namespace pegbar::storage::sqlite
