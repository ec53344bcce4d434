#include "storage/postgres/turn.h"

#include <utility>

#include "storage/postgres/schema.h"

namespace pegbar::storage::postgres {
namespace {

// The first holds only outside a transaction, and one that fails stays open until its ROLLBACK.
constexpr char kSilenceLimits[] = R"sql(
SET idle_session_timeout = '10s';
SET idle_in_transaction_session_timeout = '10s';
)sql";
constexpr absl::Duration kBetweenSignsOfLife = absl::Seconds(2);

// Neither limit holds while PostgreSQL waits for the rest of a statement or pipeline.
constexpr char kEndStalledHolder[] = R"sql(
SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND granted AND datname = current_database()
  AND (classid::bigint << 32 | objid::bigint) = $1
  AND state = 'active' AND wait_event = 'ClientRead' AND state_change < now() - interval '10s'
)sql";

}  // namespace

Turn::Turn(PostgresUrl url) : url_(std::move(url)), keeper_([this] { KeepAlive(); }) {}

Turn::~Turn() {
  closing_.Notify();
  keeper_.join();
}

void Turn::KeepAlive() {
  bool was_waiting = false;
  while (!closing_.WaitForNotificationWithTimeout(kBetweenSignsOfLife)) {
    if (std::exchange(was_waiting, is_waiting_) && was_waiting) EndStalledHolder();
    const std::unique_lock idle(connection_mutex_, std::try_to_lock);
    if (idle && connection_) connection_->ExecuteScript("SELECT").IgnoreError();
  }
}

void Turn::EndStalledHolder() const {
  const absl::StatusOr<std::unique_ptr<Connection>> connection = Connection::Open(url_);
  if (connection.ok()) (*connection)->Run(Batch().Add(kEndStalledHolder, kTurnLock)).IgnoreError();
}

absl::StatusOr<Result> Turn::Lock(const Batch& batch) {
  const std::scoped_lock lock(connection_mutex_);
  // The session from before may have ended meanwhile.
  if (connection_ && !connection_->lost()) {
    if (absl::StatusOr<Result> result = connection_->Run(batch); result.ok()) return result;
  }
  connection_.reset();
  absl::StatusOr<std::unique_ptr<Connection>> opened = Connection::Open(url_);
  if (!opened.ok()) return absl::UnavailableError(opened.status().message());
  if (absl::Status status = (*opened)->ExecuteScript(kSilenceLimits); !status.ok()) return status;
  absl::StatusOr<Result> result = (*opened)->Run(batch);
  if (result.ok()) connection_ = *std::move(opened);
  return result;
}

absl::StatusOr<Result> Turn::Take(absl::FunctionRef<void(Batch&)> add) {
  Batch batch;
  add(batch.Add("SELECT pg_advisory_lock($1)", kTurnLock));
  turn_mutex_.lock();
  is_waiting_ = true;
  absl::StatusOr<Result> result = Lock(batch);
  is_waiting_ = false;
  if (result.ok()) {
    holder_ = std::this_thread::get_id();
  } else {
    turn_mutex_.unlock();
  }
  return result;
}

absl::Status Turn::Transact(const Batch& batch) {
  const std::scoped_lock lock(connection_mutex_);
  if (!connection_) {
    return absl::UnavailableError("The connection to the database was lost. Try again.");
  }
  absl::Status status = connection_->Transact(batch).status();
  if (connection_->lost()) connection_.reset();
  return status;
}

bool Turn::lost() {
  const std::scoped_lock lock(connection_mutex_);
  return !connection_ || connection_->lost();
}

void Turn::End() {
  if (const std::scoped_lock lock(connection_mutex_); connection_) {
    if (!connection_->Run(Batch().Add("SELECT pg_advisory_unlock_all()")).ok()) connection_.reset();
  }
  holder_ = std::thread::id();
  turn_mutex_.unlock();
}

}  // namespace pegbar::storage::postgres
