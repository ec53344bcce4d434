#include "server/eval/page_set.h"

namespace pegbar::eval {

const ClipPage* PageSet::Load(const Key& key) {
  auto page = key.first->LoadPage(snapshot_, static_cast<double>(key.second));
  status_.Update(page.status());
  if (!page.ok()) return nullptr;
  bytes_ += (*page)->bytes;
  return (pages_[key] = *std::move(page)).get();
}

void PageSet::Clear(size_t troupes) {
  constexpr size_t kSpareBytes = size_t{16} << 20;
  if (limit_ == 0) {
    if (++frames_seen_ >= troupes) limit_ = 2 * bytes_ + kSpareBytes;
    return;
  }
  pages_.clear();
  last_key_ = {};
  bytes_ = limit_ = frames_seen_ = 0;
}

}  // namespace pegbar::eval
