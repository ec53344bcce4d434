#include "storage/postgres/pool.h"

#include "absl/cleanup/cleanup.h"

namespace pegbar::storage::postgres {
namespace {

// A server has up to three more, for its turn and to listen, so five fit in PostgreSQL's usual
// limit of 100.
constexpr int kMaxConnections = 16;

}  // namespace

Pool::Pool(std::optional<PostgresUrl> url, std::unique_ptr<Connection> first)
    : url_(std::move(url)), free_places_(url_ ? kMaxConnections : 1) {
  idle_.push_back(std::move(first));
}

std::unique_ptr<Connection> Pool::Take() {
  const auto has_room = [this]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return free_places_ > 0; };
  absl::MutexLock lock(&mutex_, absl::Condition(&has_room));
  --free_places_;
  if (idle_.empty()) return nullptr;
  std::unique_ptr<Connection> connection = std::move(idle_.back());
  idle_.pop_back();
  return connection;
}

void Pool::Return(std::unique_ptr<Connection> connection) {
  const bool keeps = !url_ || (connection && !connection->lost() && !connection->in_transaction());
  absl::MutexLock lock(&mutex_);
  ++free_places_;
  if (keeps) idle_.push_back(std::move(connection));
}

absl::Status Pool::Use(absl::FunctionRef<absl::Status(Connection&)> work) {
  std::unique_ptr<Connection> connection = Take();
  const absl::Cleanup give_back = [&] { Return(std::move(connection)); };
  if (connection) {
    absl::Status status = work(*connection);
    if (status.ok() || !connection->lost() || !url_) return status;
  }
  absl::StatusOr<std::unique_ptr<Connection>> opened = Connection::Open(*url_);
  if (!opened.ok()) return absl::UnavailableError(opened.status().message());
  connection = *std::move(opened);
  return work(*connection);
}

absl::StatusOr<Result> Pool::Run(const Batch& batch) {
  absl::StatusOr<Result> result;
  absl::Status status =
      Use([&](Connection& connection) { return (result = connection.Run(batch)).status(); });
  if (!status.ok()) return status;
  return result;
}

absl::StatusOr<Result> Pool::Transact(const Batch& batch) {
  absl::StatusOr<Result> result;
  absl::Status status =
      Use([&](Connection& connection) { return (result = connection.Transact(batch)).status(); });
  if (!status.ok()) return status;
  return result;
}

}  // namespace pegbar::storage::postgres
