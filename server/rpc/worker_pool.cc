#include "server/rpc/worker_pool.h"

#include <algorithm>
#include <utility>

#include "server/library/background.h"

namespace pegbar::rpc {
namespace {

// It takes this many owners, each with all its share, to make another wait.
constexpr size_t kShares = 4;

}  // namespace

WorkerPool::WorkerPool(Priority priority)
    : priority_(priority), size_(std::max(2U, std::thread::hardware_concurrency())) {}

WorkerPool::~WorkerPool() {
  {
    absl::MutexLock lock(&mutex_);
    stopping_ = true;
  }
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::Schedule(const std::string& owner, std::function<void()> job) {
  absl::MutexLock lock(&mutex_);
  Share& share = shares_[owner];
  if (share.admitted == size_) {
    share.held_back.push_back({owner, std::move(job)});
    return;
  }
  ++share.admitted;
  ready_.push_back({owner, std::move(job)});
  if (!stopping_ && threads_.size() < std::min(running_ + ready_.size(), kShares * size_))
    threads_.emplace_back([this] { Work(); });
}

void WorkerPool::Finish(const std::string& owner) {
  --running_;
  Share& share = shares_[owner];
  if (share.held_back.empty()) {
    --share.admitted;
    if (share.admitted == 0) shares_.erase(owner);
    return;
  }
  ready_.push_back(std::move(share.held_back.front()));
  share.held_back.pop_front();
}

void WorkerPool::Work() {
  if (priority_ == Priority::kLow) library::LowerPriority();
  const auto woken = [this]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return stopping_ || !ready_.empty();
  };
  while (true) {
    Job job;
    {
      absl::MutexLock lock(&mutex_, absl::Condition(&woken));
      if (ready_.empty()) return;
      job = std::move(ready_.front());
      ready_.pop_front();
      ++running_;
    }
    std::exchange(job.run, nullptr)();
    absl::MutexLock lock(&mutex_);
    Finish(job.owner);
  }
}

}  // namespace pegbar::rpc
