#ifndef PEGBAR_SERVER_RPC_WORKER_POOL_H_
#define PEGBAR_SERVER_RPC_WORKER_POOL_H_

#include <deque>
#include <functional>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"

namespace pegbar::rpc {

// A thread for each core, running jobs in the order given. Destroying it finishes them first.
class WorkerPool {
 public:
  WorkerPool();
  ~WorkerPool();

  size_t size() const { return threads_.size(); }
  void Schedule(std::function<void()> job);

 private:
  void Work();

  absl::Mutex mutex_;
  std::deque<std::function<void()>> jobs_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::thread> threads_;
};

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_WORKER_POOL_H_
