#ifndef PEGBAR_CLIENTS_CPP_SRC_LAYOUT_CACHE_H_
#define PEGBAR_CLIENTS_CPP_SRC_LAYOUT_CACHE_H_

#include <memory>
#include <string>
#include <unordered_map>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "pegbar/client/poses.h"

namespace pegbar::client {

// The layout that each query had last. It is only a guess: the server checks the fingerprint, and
// sends the right layout if it differs. Thread-safe.
class LayoutCache {
 public:
  // Null if there is none.
  std::shared_ptr<const Layout> Find(const v1::PoseQuery& query) const {
    const std::string key = query.SerializeAsString();
    absl::MutexLock lock(&mutex_);
    const auto found = layouts_.find(key);
    return found == layouts_.end() ? nullptr : found->second;
  }

  absl::StatusOr<std::shared_ptr<const Layout>> Remember(const v1::PoseQuery& query,
                                                         v1::PoseLayout message) {
    auto layout = Layout::Create(std::move(message));
    if (!layout.ok()) return layout;
    absl::MutexLock lock(&mutex_);
    if (layouts_.size() >= kCapacity) layouts_.clear();
    layouts_[query.SerializeAsString()] = *layout;
    return layout;
  }

 private:
  static constexpr size_t kCapacity = 1024;

  mutable absl::Mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<const Layout>> layouts_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENTS_CPP_SRC_LAYOUT_CACHE_H_
