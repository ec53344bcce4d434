#ifndef PEGBAR_SERVER_RPC_WORKER_POOL_H_
#define PEGBAR_SERVER_RPC_WORKER_POOL_H_

#include <deque>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"

namespace pegbar::rpc {

// Runs each owner's jobs in the order given, and at most `size` of them at once. It makes threads
// as they are needed, for several such owners. Destroying it finishes the jobs first.
class WorkerPool {
 public:
  enum class Priority : uint8_t { kUsual, kLow };

  explicit WorkerPool(Priority priority);
  ~WorkerPool();

  // The count of cores.
  size_t size() const { return size_; }
  void Schedule(const std::string& owner, std::function<void()> job);

 private:
  struct Job {
    std::string owner;
    std::function<void()> run;
  };
  struct Share {
    size_t admitted = 0;  // Ready or running.
    std::deque<Job> held_back;
  };

  void Work();
  void Finish(const std::string& owner) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Priority priority_;
  const size_t size_;
  absl::Mutex mutex_;
  absl::flat_hash_map<std::string, Share> shares_ ABSL_GUARDED_BY(mutex_);
  std::deque<Job> ready_ ABSL_GUARDED_BY(mutex_);
  size_t running_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::thread> threads_;  // Under the mutex, until it is stopping.
};

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_WORKER_POOL_H_
