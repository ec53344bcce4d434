#ifndef PEGBAR_SERVER_EVAL_SUCCESSION_H_
#define PEGBAR_SERVER_EVAL_SUCCESSION_H_

#include <algorithm>
#include <array>
#include <memory>

#include "server/model/cache.h"

namespace pegbar::eval {

// The cached values that one thing was last compiled to, as it was edited. A new one can build on
// the latest. Of several threads that note one at once, all but one may be forgotten.
template <typename T>
class Succession {
 public:
  // `name` stays the same through the edits.
  Succession(model::Cache& cache, const model::Digest& name) : cache_(cache), name_(name) {
    if (const auto known = cache.Find<Keys>(name)) keys_ = *known;
  }

  // May be null.
  std::shared_ptr<const T> Latest() const { return cache_.Find<T>(keys_.latest); }

  // A drag makes a draft at each move. Only the last few stay cached, or they would push out what
  // others need.
  void Note(const model::Digest& key, bool is_draft) {
    keys_.latest = key;
    if (is_draft) {
      cache_.Erase(keys_.drafts.back());
      std::shift_right(keys_.drafts.begin(), keys_.drafts.end(), 1);
      keys_.drafts.front() = key;
    }
    cache_.Erase(name_);
    cache_.Insert(name_, std::make_shared<const Keys>(keys_), sizeof(Keys));
  }

 private:
  struct Keys {
    model::Digest latest;
    std::array<model::Digest, 4> drafts;  // The newest first.
  };

  model::Cache& cache_;
  const model::Digest name_;
  Keys keys_;
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_SUCCESSION_H_
