#ifndef PEGBAR_SERVER_LIBRARY_FAIR_QUEUE_H_
#define PEGBAR_SERVER_LIBRARY_FAIR_QUEUE_H_

#include <deque>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace pegbar::library {

// Owners take turns, so that none waits behind all that another has queued. Not thread-safe.
template <typename T>
class FairQueue {
 public:
  bool empty() const { return turns_.empty(); }
  size_t size() const { return size_; }

  void Push(const std::string& owner, T item) {
    std::deque<T>& own = waiting_[owner];
    if (own.empty()) turns_.push_back(owner);
    own.push_back(std::move(item));
    ++size_;
  }

  T Pop() {
    const auto own = waiting_.find(turns_.front());
    T item = std::move(own->second.front());
    own->second.pop_front();
    turns_.pop_front();
    --size_;
    if (own->second.empty()) {
      waiting_.erase(own);
    } else {
      turns_.push_back(own->first);
    }
    return item;
  }

 private:
  absl::flat_hash_map<std::string, std::deque<T>> waiting_;
  std::deque<std::string> turns_;
  size_t size_ = 0;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_FAIR_QUEUE_H_
