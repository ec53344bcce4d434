#include "storage/sqlite/reader_pool.h"

namespace pegbar::storage::sqlite {
namespace {

// Each holds two descriptors and up to 2 MB of pages.
constexpr size_t kMaxIdleConnections = 32;

}  // namespace

absl::StatusOr<std::unique_ptr<Connection>> ReaderPool::Take() {
  if (absl::MutexLock lock(&mutex_); !idle_.empty()) {
    std::unique_ptr<Connection> connection = std::move(idle_.back());
    idle_.pop_back();
    return connection;
  }
  return Connection::Open(file_, Connection::Access::kReadOnly);
}

void ReaderPool::Return(std::unique_ptr<Connection> connection) {
  absl::MutexLock lock(&mutex_);
  if (idle_.size() < kMaxIdleConnections) idle_.push_back(std::move(connection));
}

}  // namespace pegbar::storage::sqlite
