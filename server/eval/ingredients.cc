#include "server/eval/ingredients.h"

#include <algorithm>

namespace pegbar::eval {
namespace {

bool IsRekeyed(const model::RecordPtr& a, const model::RecordPtr& b) {
  if (a == b || a->digest == b->digest) return true;
  if (a->key != b->key || !a->value.has_channel()) return false;
  const v1::Channel& settings = a->channel();
  const std::string_view slot = std::string_view(a->key).substr(1 + model::kIdSize, model::kIdSize);
  return slot != model::kOfLayer && slot != model::kOfStrip && !model::HasNames(settings.kind()) &&
         settings.SerializeAsString() == b->channel().SerializeAsString();
}

}  // namespace

Ingredients::Ingredients(const model::Contents& contents)
    : beyond_unpinned_(contents.beyond_unpinned) {
  for (const model::BlockPtr& block : contents.unpinned)
    unpinned_.push_back({block->digest(), block});
}

bool Ingredients::DifferOnlyInKeys(const model::Contents& contents) const {
  const auto is_rekeyed = [](const Block& known, const model::BlockPtr& now) {
    if (known.digest == now->digest()) return true;
    const model::BlockPtr before = known.block.lock();
    return before && std::ranges::equal(before->Scan(""), now->Scan(""), IsRekeyed);
  };
  return beyond_unpinned_ == contents.beyond_unpinned &&
         std::ranges::equal(unpinned_, contents.unpinned, is_rekeyed);
}

}  // namespace pegbar::eval
