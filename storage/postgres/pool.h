#ifndef PEGBAR_STORAGE_POSTGRES_POOL_H_
#define PEGBAR_STORAGE_POSTGRES_POOL_H_

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "storage/postgres/connection.h"

namespace pegbar::storage::postgres {

// Connections, as many as there are calls at once up to a limit. Thread-safe.
class Pool {
 public:
  // Without a `url`, it has only `first`, whose transaction stays open.
  Pool(std::optional<PostgresUrl> url, std::unique_ptr<Connection> first);

  // Calls `work` with a connection of its own. If that turns out to have been lost, as in a restart
  // of the database, it calls it once more with a new one. So `work` must be fit to repeat.
  absl::Status Use(absl::FunctionRef<absl::Status(Connection&)> work);

  // As Connection's methods of these names, through Use.
  absl::StatusOr<Result> Run(const Batch& batch);
  absl::StatusOr<Result> Transact(const Batch& batch);

  template <typename... Values>
  absl::StatusOr<Result> Select(const char* sql, const Values&... values) {
    return Run(Batch().Add(sql, values...));
  }

 private:
  // Null leaves it to the caller to open one.
  std::unique_ptr<Connection> Take();
  void Return(std::unique_ptr<Connection> connection);

  const std::optional<PostgresUrl> url_;
  absl::Mutex mutex_;
  int free_places_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::unique_ptr<Connection>> idle_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace pegbar::storage::postgres

#endif  // PEGBAR_STORAGE_POSTGRES_POOL_H_
