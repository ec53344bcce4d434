#ifndef PEGBAR_SERVER_MODEL_CACHE_H_
#define PEGBAR_SERVER_MODEL_CACHE_H_

#include <list>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "server/model/digest.h"

namespace pegbar::model {

// Immutable values of any type under one memory budget; the least recently used go first.
// A key must decide its value and so its type: start its digest with the type's name. Thread-safe.
class Cache {
 public:
  explicit Cache(size_t budget_bytes) : budget_(budget_bytes) {}

  template <typename T>
  std::shared_ptr<const T> Find(const Digest& key) {
    return std::static_pointer_cast<const T>(FindOwned(key));
  }

  void Insert(const Digest& key, std::shared_ptr<const void> value, size_t bytes);

  void Erase(const Digest& key);

  // `make` returns StatusOr<T>, and T has Bytes(). Two threads may both make a missing value.
  template <typename T, typename Make>
  absl::StatusOr<std::shared_ptr<const T>> GetOrMake(const Digest& key, const Make& make) {
    if (auto found = Find<T>(key)) return found;
    absl::StatusOr<T> made = make();
    if (!made.ok()) return made.status();
    auto value = std::make_shared<const T>(*std::move(made));
    Insert(key, value, value->Bytes());
    return value;
  }

  // Likewise for a part of other cached values, which count its bytes. It is kept only as long as
  // one of them holds it.
  template <typename T, typename Make>
  absl::StatusOr<std::shared_ptr<const T>> ShareOrMake(const Digest& key, const Make& make) {
    if (auto found = FindShared(key)) return std::static_pointer_cast<const T>(found);
    absl::StatusOr<T> made = make();
    if (!made.ok()) return made.status();
    auto value = std::make_shared<const T>(*std::move(made));
    Share(key, value);
    return value;
  }

  // The value that is shared under that key. If there is none, that is now `value`.
  template <typename T>
  std::shared_ptr<T> Intern(const Digest& key, std::shared_ptr<T> value) {
    if (auto found = FindShared(key))
      return std::static_pointer_cast<T>(std::const_pointer_cast<void>(found));
    Share(key, value);
    return value;
  }

  size_t used_bytes() const;

 private:
  struct Entry {
    Digest key;
    std::shared_ptr<const void> value;
    size_t bytes;
  };

  std::shared_ptr<const void> FindOwned(const Digest& key);
  std::shared_ptr<const void> FindShared(const Digest& key);
  void Share(const Digest& key, const std::shared_ptr<const void>& value);

  const size_t budget_;
  mutable absl::Mutex mutex_;
  size_t used_ ABSL_GUARDED_BY(mutex_) = 0;
  std::list<Entry> newest_first_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<Digest, std::list<Entry>::iterator> owned_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<Digest, std::weak_ptr<const void>> shared_ ABSL_GUARDED_BY(mutex_);
  size_t sweep_shared_at_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_CACHE_H_
