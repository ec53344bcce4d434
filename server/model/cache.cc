#include "server/model/cache.h"

namespace pegbar::model {
namespace {

constexpr size_t kEntryOverhead = 160;

}  // namespace

void Cache::Insert(const Digest& key, std::shared_ptr<const void> value, size_t bytes) {
  std::list<Entry> evicted;  // Freed after the lock is released.
  absl::MutexLock lock(&mutex_);
  if (bytes > budget_ || owned_.contains(key)) return;
  newest_first_.push_front({key, std::move(value), bytes + kEntryOverhead});
  owned_[key] = newest_first_.begin();
  used_ += newest_first_.front().bytes;
  while (used_ > budget_) {
    const auto oldest = std::prev(newest_first_.end());
    used_ -= oldest->bytes;
    owned_.erase(oldest->key);
    evicted.splice(evicted.end(), newest_first_, oldest);
  }
}

void Cache::Erase(const Digest& key) {
  absl::MutexLock lock(&mutex_);
  const auto found = owned_.find(key);
  if (found == owned_.end()) return;
  used_ -= found->second->bytes;
  newest_first_.erase(found->second);
  owned_.erase(found);
}

size_t Cache::used_bytes() const {
  absl::MutexLock lock(&mutex_);
  return used_;
}

std::shared_ptr<const void> Cache::FindOwned(const Digest& key) {
  absl::MutexLock lock(&mutex_);
  const auto found = owned_.find(key);
  if (found == owned_.end()) return nullptr;
  newest_first_.splice(newest_first_.begin(), newest_first_, found->second);
  return found->second->value;
}

std::shared_ptr<const void> Cache::FindShared(const Digest& key) {
  absl::MutexLock lock(&mutex_);
  const auto found = shared_.find(key);
  return found == shared_.end() ? nullptr : found->second.lock();
}

void Cache::Share(const Digest& key, const std::shared_ptr<const void>& value) {
  absl::MutexLock lock(&mutex_);
  shared_[key] = value;
  if (shared_.size() < sweep_shared_at_) return;
  absl::erase_if(shared_, [](const auto& entry) { return entry.second.expired(); });
  sweep_shared_at_ = 2 * shared_.size() + 1024;
}

}  // namespace pegbar::model
