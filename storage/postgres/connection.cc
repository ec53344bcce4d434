#include "storage/postgres/connection.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace pegbar::storage::postgres {
namespace {

constexpr int kOldestVersion = 14;
constexpr int kBinary = 1;

// SQLSTATE codes.
constexpr std::string_view kNotNullViolation = "23502";
constexpr std::string_view kUniqueViolation = "23505";
constexpr std::string_view kDiskFull = "53100";
constexpr std::string_view kDataCorrupted = "XX001";
constexpr std::string_view kIndexCorrupted = "XX002";

// Every statement is meant to walk an index. A plan is made once, perhaps while its table is still
// tiny, so the planner is left no other choice.
constexpr char kSettings[] = R"sql(
SET search_path = pegbar;
SET client_encoding = 'UTF8';
SET default_transaction_isolation = 'read committed';
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET idle_session_timeout = 0;
SELECT set_config('transaction_timeout', '0', false)  -- From PostgreSQL 17.
WHERE current_setting('transaction_timeout', true) IS NOT NULL;
SET tcp_keepalives_idle = 10;
SET tcp_keepalives_interval = 5;
SET tcp_keepalives_count = 3;
SET plan_cache_mode = force_generic_plan;
SET jit = off;
SET max_parallel_workers_per_gather = 0;
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SET enable_sort = off;
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SELECT set_config('synchronous_commit', 'on', false)
WHERE current_setting('synchronous_commit') = 'off';
)sql";

// libpq's messages have several lines.
std::string OneLine(const char* message) {
  std::string line = absl::StrReplaceAll(message, {{"\n", " "}, {"\t", " "}});
  absl::RemoveExtraAsciiWhitespace(&line);
  return line.ends_with('.') || line.ends_with('?') ? line : line + ".";
}

std::string_view Field(const PGresult* result, int field) {
  const char* text = PQresultErrorField(result, field);
  return text ? text : "";
}

absl::Status CheckIsFit(Connection& connection, const PostgresUrl& url) {
  const int version = PQserverVersion(connection.handle()) / 10'000;
  if (version < kOldestVersion) {
    return absl::FailedPreconditionError(absl::StrCat(url.shown, " runs PostgreSQL ", version,
                                                      ", and Pegbar needs ", kOldestVersion,
                                                      " or later."));
  }
  const absl::StatusOr<Result> syncs =
      connection.Run(Batch().Add("SELECT current_setting('fsync') = 'on'"));
  if (!syncs.ok() || (*syncs)[0].Integer(0) != 0) return syncs.status();
  return absl::FailedPreconditionError(
      absl::StrCat("PostgreSQL at ", url.shown,
                   " has fsync off, so a loss of power could destroy the store. Turn it on."));
}

}  // namespace

int64_t Row::Integer(int column) const {
  uint64_t number = 0;
  for (const char byte : Bytes(column)) number = number << 8 | static_cast<unsigned char>(byte);
  return static_cast<int64_t>(number);
}

std::string_view Row::Bytes(int column) const {
  return {PQgetvalue(result_, index_, column),
          static_cast<size_t>(PQgetlength(result_, index_, column))};
}

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(const PostgresUrl& url) {
  // What the URL says overrides those before it.
  const std::pair<const char*, const char*> options[] = {{"fallback_application_name", "pegbard"},
                                                         {"target_session_attrs", "read-write"},
                                                         {"connect_timeout", "5"},
                                                         {"keepalives_idle", "5"},
                                                         {"keepalives_interval", "2"},
                                                         {"tcp_user_timeout", "15000"},
                                                         {"dbname", url.secret.c_str()},
                                                         {nullptr, nullptr}};
  std::vector<const char*> names;
  std::vector<const char*> values;
  for (const auto& [name, value] : options) {
    names.push_back(name);
    values.push_back(value);
  }
  std::unique_ptr<Connection> connection(
      new Connection(PQconnectdbParams(names.data(), values.data(), /*expand_dbname=*/1)));
  if (connection->lost()) {
    return absl::UnavailableError(absl::StrCat("Cannot connect to ", url.shown, ": ",
                                               OneLine(PQerrorMessage(connection->handle_))));
  }
  PQsetNoticeProcessor(connection->handle_, [](void*, const char*) {}, nullptr);
  if (absl::Status status = CheckIsFit(*connection, url); !status.ok()) return status;
  if (absl::Status status = connection->ExecuteScript(kSettings); !status.ok()) return status;
  return connection;
}

absl::Status Connection::Failure(const PGresult* result) const {
  const std::string_view state = Field(result, PG_DIAG_SQLSTATE);
  const std::string message =
      OneLine(state.empty() ? PQerrorMessage(handle_)
                            : std::string(Field(result, PG_DIAG_MESSAGE_PRIMARY)).c_str());
  // An append sets the head to NULL if it is not the one expected.
  if (state == kNotNullViolation && Field(result, PG_DIAG_TABLE_NAME) == "head") {
    return absl::AbortedError("The head is another revision.");
  }
  if (state == kUniqueViolation && Field(result, PG_DIAG_CONSTRAINT_NAME) == "log_by_request") {
    return absl::AlreadyExistsError("The request id is already that of another revision.");
  }
  // With no room for its log PostgreSQL crashes, and only its recovery decides about a commit.
  if (state == kDiskFull && Field(result, PG_DIAG_SEVERITY_NONLOCALIZED) == "ERROR") {
    return absl::ResourceExhaustedError(
        "The database's disk is full, and nothing was changed. Make room there, and try again.");
  }
  if (state == kDataCorrupted || state == kIndexCorrupted) {
    return absl::DataLossError(
        absl::StrCat("The database is damaged: ", message, " Restore it from a backup."));
  }
  return absl::UnavailableError(absl::StrCat("The database failed: ", message));
}

absl::Status Connection::ExecuteScript(const char* sql) {
  const Result result(PQexec(handle_, sql));
  const ExecStatusType status = PQresultStatus(result.get());
  return status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK ? absl::OkStatus()
                                                                 : Failure(result.get());
}

absl::Status Connection::Prepare(const Batch& batch) {
  for (const Batch::Statement& statement : batch.statements()) {
    if (statement_names_.contains(statement.sql)) continue;
    std::vector<Oid> types;
    types.reserve(statement.parameters.size());
    for (const Batch::Parameter& parameter : statement.parameters) types.push_back(parameter.type);
    std::string name = absl::StrCat("s", statement_names_.size());
    const Result result(PQprepare(handle_, name.c_str(), statement.sql,
                                  static_cast<int>(types.size()), types.data()));
    if (PQresultStatus(result.get()) != PGRES_COMMAND_OK) return Failure(result.get());
    statement_names_[statement.sql] = std::move(name);
  }
  return absl::OkStatus();
}

bool Connection::Send(const Batch::Statement& statement) {
  std::vector<const char*> values;
  std::vector<int> sizes;
  for (const Batch::Parameter& parameter : statement.parameters) {
    values.push_back(parameter.bytes ? parameter.bytes->data() : nullptr);
    sizes.push_back(parameter.bytes ? static_cast<int>(parameter.bytes->size()) : 0);
  }
  const std::vector<int> formats(values.size(), kBinary);
  return PQsendQueryPrepared(handle_, statement_names_.at(statement.sql).c_str(),
                             static_cast<int>(values.size()), values.data(), sizes.data(),
                             formats.data(), kBinary) == 1;
}

bool Connection::SendCommand(const char* sql) {
  return PQsendQueryParams(handle_, sql, 0, nullptr, nullptr, nullptr, nullptr, kBinary) == 1;
}

absl::StatusOr<Result> Connection::Exchange(const Batch& batch, bool as_transaction) {
  if (absl::Status status = Prepare(batch); !status.ok()) return status;
  bool sent = PQenterPipelineMode(handle_) == 1 && (!as_transaction || SendCommand("BEGIN"));
  for (const Batch::Statement& statement : batch.statements()) sent = sent && Send(statement);
  sent = sent && (!as_transaction || SendCommand("COMMIT")) && PQpipelineSync(handle_) == 1;
  if (sent) return Receive();
  lost_ = true;
  return Failure(nullptr);
}

absl::StatusOr<Result> Connection::Receive() {
  Result rows;
  absl::Status status;
  // One null follows each statement's result, and a second means that no more will come.
  for (int nulls = 0; nulls < 2 && !lost();) {
    Result result(PQgetResult(handle_));
    nulls = result.get() ? 0 : nulls + 1;
    if (!result.get()) continue;
    const ExecStatusType kind = PQresultStatus(result.get());
    if (kind == PGRES_FATAL_ERROR) status.Update(Failure(result.get()));
    if (kind == PGRES_TUPLES_OK) rows = std::move(result);
    if (kind != PGRES_PIPELINE_SYNC) continue;
    lost_ = PQexitPipelineMode(handle_) != 1;
    if (!status.ok()) return status;
    return rows;
  }
  lost_ = true;
  return status.ok() ? Failure(nullptr) : status;
}

absl::StatusOr<Result> Connection::Transact(const Batch& batch) {
  absl::StatusOr<Result> result = Exchange(batch, true);
  if (!lost() && in_transaction()) lost_ = !ExecuteScript("ROLLBACK").ok();
  return result;
}

absl::Status Connection::ForEach(const Batch& query,
                                 absl::FunctionRef<absl::Status(const Row&)> visit) {
  if (absl::Status status = Prepare(query); !status.ok()) return status;
  if (!Send(query.statements().front()) || PQsetSingleRowMode(handle_) != 1) {
    lost_ = true;
    return Failure(nullptr);
  }
  absl::Status status;
  // To the end even after a failure, which leaves the session fit for use.
  for (Result result; (result = Result(PQgetResult(handle_))).get();) {
    if (!status.ok()) continue;
    if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) status = Failure(result.get());
    if (!result.empty()) status = visit(result[0]);
  }
  return status;
}

}  // namespace pegbar::storage::postgres
