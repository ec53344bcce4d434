#ifndef PEGBAR_STORAGE_SQLITE_READER_POOL_H_
#define PEGBAR_STORAGE_SQLITE_READER_POOL_H_

#include <filesystem>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "storage/sqlite/connection.h"

namespace pegbar::storage::sqlite {

// Read-only connections, as many as there are reads at once. Thread-safe.
class ReaderPool {
 public:
  explicit ReaderPool(std::filesystem::path file) : file_(std::move(file)) {}

  // Reads that come one at a time all use `first`.
  ReaderPool(std::filesystem::path file, std::unique_ptr<Connection> first)
      : file_(std::move(file)) {
    Return(std::move(first));
  }

  // Calls `read`, which returns a StatusOr, with a connection of its own and `arguments`.
  template <typename Function, typename... Arguments>
  auto Read(Function read, const Arguments&... arguments)
      -> std::invoke_result_t<Function, Connection&, const Arguments&...> {
    absl::StatusOr<std::unique_ptr<Connection>> connection = Take();
    if (!connection.ok()) return connection.status();
    auto result = read(**connection, arguments...);
    Return(*std::move(connection));
    return result;
  }

 private:
  absl::StatusOr<std::unique_ptr<Connection>> Take();
  void Return(std::unique_ptr<Connection> connection);

  const std::filesystem::path file_;
  absl::Mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace pegbar::storage::sqlite

#endif  // PEGBAR_STORAGE_SQLITE_READER_POOL_H_
