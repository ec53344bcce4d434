#include "server/rpc/worker_pool.h"

#include <algorithm>

#include "server/library/background.h"

namespace pegbar::rpc {

WorkerPool::WorkerPool(Priority priority) {
  for (unsigned i = 0; i < std::max(2U, std::thread::hardware_concurrency()); ++i) {
    threads_.emplace_back([this, priority] {
      if (priority == Priority::kLow) library::LowerPriority();
      Work();
    });
  }
}

WorkerPool::~WorkerPool() {
  {
    absl::MutexLock lock(&mutex_);
    stopping_ = true;
  }
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::Schedule(const std::string& owner, std::function<void()> job) {
  absl::MutexLock lock(&mutex_);
  jobs_.Push(owner, std::move(job));
}

void WorkerPool::Work() {
  const auto woken = [this]()
                         ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return stopping_ || !jobs_.empty(); };
  while (true) {
    std::function<void()> job;
    {
      absl::MutexLock lock(&mutex_, absl::Condition(&woken));
      if (jobs_.empty()) return;
      job = jobs_.Pop();
    }
    job();
  }
}

}  // namespace pegbar::rpc
