#ifndef PEGBAR_STORAGE_SQLITE_CONNECTION_H_
#define PEGBAR_STORAGE_SQLITE_CONNECTION_H_

#include <sqlite3.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace pegbar::storage::sqlite {

// A blob, or NULL.
using NullableBlob = std::optional<std::string_view>;

// One run of a prepared statement. Its destruction ends any read transaction that it began.
class Query {
 public:
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query();

  // Moves to the next row. False at the end and on failure, which status() tells apart.
  bool Next();
  const absl::Status& status() const { return status_; }

  // Columns of the current row. A blob lasts until the next row.
  bool IsNull(int column) const { return sqlite3_column_type(statement_, column) == SQLITE_NULL; }
  int64_t Integer(int column) const { return sqlite3_column_int64(statement_, column); }
  std::string_view Blob(int column) const;
  NullableBlob BlobOrNull(int column) const;

 private:
  friend class Connection;

  template <typename... Parameters>
  explicit Query(const absl::StatusOr<sqlite3_stmt*>& prepared, const Parameters&... parameters)
      : statement_(prepared.value_or(nullptr)), status_(prepared.status()) {
    [[maybe_unused]] int index = 0;
    if (status_.ok()) (Bind(++index, parameters), ...);
  }

  void Bind(int index, int64_t integer);
  void Bind(int index, NullableBlob blob);
  void Check(int code);

  sqlite3_stmt* const statement_;
  absl::Status status_;
};

// A connection and its prepared statements, for one thread at a time. A damaged file gives
// DataLoss, a full disk ResourceExhausted, and any other failure Unavailable.
class Connection {
 public:
  enum class Access { kReadOnly, kReadWrite };

  static absl::StatusOr<std::unique_ptr<Connection>> Open(const std::filesystem::path& file,
                                                          Access access);

  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // `sql` is a literal, prepared on first use. Parameters are integers and blobs; a blob is not
  // copied, so its bytes must outlive the query.
  template <typename... Parameters>
  Query Select(std::string_view sql, const Parameters&... parameters) {
    return Query(Prepare(sql), parameters...);
  }

  // The first column of the first row, or 0 if that is absent or NULL.
  template <typename... Parameters>
  absl::StatusOr<int64_t> SelectInteger(std::string_view sql, const Parameters&... parameters) {
    Query query = Select(sql, parameters...);
    if (query.Next()) return query.Integer(0);
    if (!query.status().ok()) return query.status();
    return 0;
  }

  // Runs a statement that gives no rows.
  template <typename... Parameters>
  absl::Status Execute(std::string_view sql, const Parameters&... parameters) {
    Query query = Select(sql, parameters...);
    query.Next();
    return query.status();
  }

  // Runs any number of statements, and keeps none of them prepared.
  absl::Status ExecuteScript(const char* sql);

  // SQLite's extended result code for the latest call.
  int last_code() const { return sqlite3_extended_errcode(handle_); }
  sqlite3* handle() { return handle_; }

 private:
  explicit Connection(sqlite3* handle) : handle_(handle) {}

  absl::StatusOr<sqlite3_stmt*> Prepare(std::string_view sql);

  sqlite3* const handle_;
  std::unordered_map<std::string_view, sqlite3_stmt*> statements_;
};

}  // namespace pegbar::storage::sqlite

#endif  // PEGBAR_STORAGE_SQLITE_CONNECTION_H_
