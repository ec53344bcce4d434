#include "server/eval/mask.h"

#include <algorithm>

#include "server/model/error.h"

namespace pegbar::eval {

absl::StatusOr<Mask> Mask::Make(const model::DataBlock& animation, const v1::Layer& layer,
                                std::string_view slot, const Figure& figure) {
  Mask mask;
  mask.slot_ = slot;
  mask.joints_ = figure.joints.get();
  for (const v1::MaskEntry& entry : layer.mask()) {
    ASSIGN_OR_RETURN(model::ChannelMatcher channels,
                     model::ChannelMatcher::Make(animation, entry.channels()));
    mask.entries_.push_back({std::move(channels), entry.weight()});
  }
  std::ranges::reverse(mask.entries_);
  return mask;
}

float Mask::WeightOfOne(const Property& property, int component) const {
  for (const Entry& entry : entries_) {
    if (entry.channels.TakesIn({slot_, joints_, property.path, property.joint, component})) {
      return entry.weight;
    }
  }
  return 0;
}

float Mask::WeightOf(const Property& property, int component) const {
  if (entries_.empty()) return 1;
  if (!model::IsRotation(property.role)) return WeightOfOne(property, component);
  float greatest = 0;
  for (int c = 0; c < property.width; ++c) greatest = std::max(greatest, WeightOfOne(property, c));
  return greatest;
}

}  // namespace pegbar::eval
