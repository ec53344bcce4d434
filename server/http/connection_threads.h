#ifndef PEGBAR_SERVER_HTTP_CONNECTION_THREADS_H_
#define PEGBAR_SERVER_HTTP_CONNECTION_THREADS_H_

#include <httplib.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace pegbar::http {

// A thread for each connection, since a stream keeps its own. Beyond `most`, connections wait.
class ConnectionThreads : public httplib::TaskQueue {
 public:
  explicit ConnectionThreads(int most) : most_(most) {}

  void enqueue(std::function<void()> serve) override {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(serve));
    if (running_ == most_) return;
    ++running_;
    std::thread([this] { Work(); }).detach();
  }

  void shutdown() override {
    std::unique_lock lock(mutex_);
    ended_.wait(lock, [this] { return running_ == 0; });
  }

 private:
  void Work() {
    std::unique_lock lock(mutex_);
    while (!waiting_.empty()) {
      const std::function<void()> serve = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      serve();
      lock.lock();
    }
    --running_;
    ended_.notify_all();
  }

  const int most_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::deque<std::function<void()>> waiting_;
  int running_ = 0;
};

}  // namespace pegbar::http

#endif  // PEGBAR_SERVER_HTTP_CONNECTION_THREADS_H_
