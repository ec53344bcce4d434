#ifndef PEGBAR_STORAGE_POSTGRES_CONNECTION_H_
#define PEGBAR_STORAGE_POSTGRES_CONNECTION_H_

#include <libpq-fe.h>

#include <memory>
#include <ranges>
#include <string>
#include <string_view>
#include <unordered_map>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "storage/postgres/batch.h"
#include "storage/postgres/url.h"

namespace pegbar::storage::postgres {

// A row of a Result, which must outlive it.
class Row {
 public:
  Row(const PGresult* result, int index) : result_(result), index_(index) {}

  bool IsNull(int column) const { return PQgetisnull(result_, index_, column) != 0; }
  // Of a bigint or a boolean. 0 for NULL.
  int64_t Integer(int column) const;
  std::string_view Bytes(int column) const;
  NullableBytes BytesOrNull(int column) const {
    return IsNull(column) ? NullableBytes() : Bytes(column);
  }

 private:
  const PGresult* result_;
  int index_;
};

class Result {
 public:
  explicit Result(PGresult* result = nullptr) : result_(result, PQclear) {}

  const PGresult* get() const { return result_.get(); }
  int size() const { return PQntuples(get()); }
  bool empty() const { return size() == 0; }
  Row operator[](int index) const { return {get(), index}; }
  auto rows() const {
    return std::views::iota(0, size()) |
           std::views::transform([result = get()](int index) { return Row(result, index); });
  }

 private:
  std::unique_ptr<PGresult, decltype(&PQclear)> result_;
};

// A session and its prepared statements, for one thread at a time. Damage gives DataLoss, a full
// disk ResourceExhausted, a wrong head Aborted, a taken request id AlreadyExists, and any other
// failure Unavailable.
class Connection {
 public:
  // FailedPrecondition if the database would not keep its commits through a loss of power.
  static absl::StatusOr<std::unique_ptr<Connection>> Open(const PostgresUrl& url);

  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { PQfinish(handle_); }

  // Sends all the statements before it waits for any. Returns the rows of the last that can have
  // some. A failure skips the statements after it. Nothing is read until all is sent, so only the
  // last statement may give many rows.
  absl::StatusOr<Result> Run(const Batch& batch) { return Exchange(batch, false); }
  // Likewise, as one transaction. If it fails and the session is lost, it may have committed.
  absl::StatusOr<Result> Transact(const Batch& batch);

  // Visits the rows of one statement as they arrive, for when they may not fit in memory.
  absl::Status ForEach(const Batch& query, absl::FunctionRef<absl::Status(const Row&)> visit);

  // Runs any number of statements, and keeps none of them prepared.
  absl::Status ExecuteScript(const char* sql);

  // It is of no further use.
  bool lost() const { return lost_ || PQstatus(handle_) != CONNECTION_OK; }
  bool in_transaction() const { return PQtransactionStatus(handle_) != PQTRANS_IDLE; }
  PGconn* handle() { return handle_; }

 private:
  explicit Connection(PGconn* handle) : handle_(handle) {}

  absl::Status Prepare(const Batch& batch);
  bool Send(const Batch::Statement& statement);
  bool SendCommand(const char* sql);
  absl::StatusOr<Result> Exchange(const Batch& batch, bool as_transaction);
  absl::StatusOr<Result> Receive();
  // `result` may be null.
  absl::Status Failure(const PGresult* result) const;

  PGconn* const handle_;
  std::unordered_map<const char*, std::string> statement_names_;
  bool lost_ = false;
};

}  // namespace pegbar::storage::postgres

#endif  // PEGBAR_STORAGE_POSTGRES_CONNECTION_H_
