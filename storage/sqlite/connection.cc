#include "storage/sqlite/connection.h"

#include <cerrno>
#include <string>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace pegbar::storage::sqlite {
namespace {

// Only a forced checkpoint or another program makes a connection wait.
constexpr int kBusyTimeoutMilliseconds = 2'000;

// SQLite calls only ENOSPC full. A quota or a limit on files' sizes fails a write to the log.
bool IsOutOfRoom(sqlite3* handle) {
  if (sqlite3_extended_errcode(handle) != SQLITE_IOERR_WRITE) {
    return sqlite3_errcode(handle) == SQLITE_FULL;
  }
  sqlite3_file* log = nullptr;
  int cause = 0;
  sqlite3_file_control(handle, "main", SQLITE_FCNTL_JOURNAL_POINTER, static_cast<void*>(&log));
  if (log && log->pMethods) log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &cause);
  return cause == EDQUOT || cause == EFBIG;
}

absl::Status LastError(sqlite3* handle) {
  const int code = sqlite3_errcode(handle);
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
    return absl::DataLossError(absl::StrCat("The database is damaged: ", sqlite3_errmsg(handle),
                                            ". Restore it from a backup."));
  }
  if (IsOutOfRoom(handle)) {
    return absl::ResourceExhaustedError(
        "The disk is full, and nothing was changed. Make room there, and try again.");
  }
  std::string cause = sqlite3_errmsg(handle);
  // SQLite has the same words for every file that it cannot open.
  if (const int error = sqlite3_system_errno(handle); code == SQLITE_CANTOPEN && error != 0) {
    absl::StrAppend(&cause, " (", std::generic_category().message(error), ")");
  }
  return absl::UnavailableError(absl::StrCat("The database failed: ", cause, "."));
}

}  // namespace

Query::~Query() {
  if (statement_ == nullptr) return;
  sqlite3_reset(statement_);
  sqlite3_clear_bindings(statement_);
}

bool Query::Next() {
  if (!status_.ok()) return false;
  const int code = sqlite3_step(statement_);
  if (code != SQLITE_ROW && code != SQLITE_DONE) Check(code);
  return code == SQLITE_ROW;
}

std::string_view Query::Blob(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

NullableBlob Query::BlobOrNull(int column) const {
  return IsNull(column) ? NullableBlob() : Blob(column);
}

void Query::Bind(int index, int64_t integer) {
  Check(sqlite3_bind_int64(statement_, index, integer));
}

void Query::Bind(int index, NullableBlob blob) {
  if (!blob) return Check(sqlite3_bind_null(statement_, index));
  // SQLite takes a null pointer for NULL, and an empty view may hold one.
  const char* bytes = blob->empty() ? "" : blob->data();
  Check(sqlite3_bind_blob64(statement_, index, bytes, blob->size(), SQLITE_STATIC));
}

void Query::Check(int code) {
  if (code != SQLITE_OK) status_.Update(LastError(sqlite3_db_handle(statement_)));
}

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(const std::filesystem::path& file,
                                                             Access access) {
  // SQLite would count its memory under one lock that all connections share.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  const int mode = access == Access::kReadOnly ? SQLITE_OPEN_READONLY
                                               : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  // Some builds, such as Debian's, take a name that starts with "file:" for a URI.
  const std::filesystem::path name = file.is_relative() ? "." / file : file;
  sqlite3* handle = nullptr;
  const int code = sqlite3_open_v2(name.c_str(), &handle, mode | SQLITE_OPEN_NOMUTEX, nullptr);
  // A failed open leaves a handle to close as well.
  std::unique_ptr<Connection> connection(new Connection(handle));
  if (code != SQLITE_OK) return LastError(handle);
  sqlite3_busy_timeout(handle, kBusyTimeoutMilliseconds);
  return connection;
}

Connection::~Connection() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(handle_);
}

absl::Status Connection::ExecuteScript(const char* sql) {
  if (sqlite3_exec(handle_, sql, nullptr, nullptr, nullptr) != SQLITE_OK) return LastError(handle_);
  return absl::OkStatus();
}

absl::StatusOr<sqlite3_stmt*> Connection::Prepare(std::string_view sql) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr &&
      sqlite3_prepare_v3(handle_, sql.data(), static_cast<int>(sql.size()),
                         SQLITE_PREPARE_PERSISTENT, &statement, nullptr) != SQLITE_OK) {
    return LastError(handle_);
  }
  return statement;
}

}  // namespace pegbar::storage::sqlite
