#ifndef PEGBAR_SERVER_RPC_WORKER_POOL_H_
#define PEGBAR_SERVER_RPC_WORKER_POOL_H_

#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "server/library/fair_queue.h"

namespace pegbar::rpc {

// A thread for each core. Owners take turns, and each one's jobs start in the order given.
// Destroying it finishes them first.
class WorkerPool {
 public:
  enum class Priority : uint8_t { kUsual, kLow };

  explicit WorkerPool(Priority priority);
  ~WorkerPool();

  size_t size() const { return threads_.size(); }
  void Schedule(const std::string& owner, std::function<void()> job);

 private:
  void Work();

  absl::Mutex mutex_;
  library::FairQueue<std::function<void()>> jobs_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::thread> threads_;
};

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_WORKER_POOL_H_
