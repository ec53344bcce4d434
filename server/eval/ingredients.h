#ifndef PEGBAR_SERVER_EVAL_INGREDIENTS_H_
#define PEGBAR_SERVER_EVAL_INGREDIENTS_H_

#include <memory>
#include <vector>

#include "server/model/contents.h"

namespace pegbar::eval {

// What a program was compiled from, without keeping any of it alive.
class Ingredients {
 public:
  Ingredients() = default;
  explicit Ingredients(const model::Contents& contents);

  // Whether `contents` are the same but for the keys of slots' channels that hold numbers. Then
  // paths bind in the same way, and poses are laid out alike. False if it can no longer be told.
  bool DifferOnlyInKeys(const model::Contents& contents) const;

 private:
  struct Block {
    model::Digest digest;
    std::weak_ptr<const model::DataBlock> block;
  };

  std::vector<Block> unpinned_;
  model::Digest beyond_unpinned_;
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_INGREDIENTS_H_
