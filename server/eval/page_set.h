#ifndef PEGBAR_SERVER_EVAL_PAGE_SET_H_
#define PEGBAR_SERVER_EVAL_PAGE_SET_H_

#include <memory>

#include "absl/container/flat_hash_map.h"
#include "server/eval/clip.h"

namespace pegbar::eval {

// The pages that one thread has in use. Finding one of them takes no lock and allocates nothing.
class PageSet {
 public:
  explicit PageSet(model::Snapshot snapshot) : snapshot_(std::move(snapshot)) {}

  // For a frame that the clip has held. Null if it cannot be loaded, which `status` then tells.
  const ClipPage* Find(const Clip& clip, double frame) {
    const Key key(&clip, static_cast<int64_t>(clip.PageStart(frame)));
    if (key == last_key_) return last_;
    const auto found = pages_.find(key);
    last_ = found != pages_.end() ? found->second.get() : Load(key);
    last_key_ = last_ ? key : Key();
    return last_;
  }
  const absl::Status& status() const { return status_; }

  // After each troupe's frame: lets go of all the pages if they have become many.
  void Trim(size_t troupes = 1) {
    if (bytes_ > limit_) Clear(troupes);
  }

 private:
  using Key = std::pair<const Clip*, int64_t>;

  const ClipPage* Load(const Key& key);
  void Clear(size_t troupes);

  model::Snapshot snapshot_;
  absl::flat_hash_map<Key, std::shared_ptr<const ClipPage>> pages_;
  Key last_key_;
  const ClipPage* last_ = nullptr;
  size_t bytes_ = 0;
  size_t limit_ = 0;        // 0 until a frame of each troupe has shown what they need.
  size_t frames_seen_ = 0;  // Until then.
  absl::Status status_;
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_PAGE_SET_H_
