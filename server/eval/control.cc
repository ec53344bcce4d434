#include "server/eval/control.h"

#include <cmath>

#include "server/curve/evaluate.h"
#include "server/model/error.h"

namespace pegbar::eval {

absl::StatusOr<ControlPtr> Control::Load(const model::Snapshot& snapshot,
                                         const model::RecordPtr& channel) {
  if (!channel) return nullptr;
  const auto load = [&]() -> absl::StatusOr<Control> {
    const model::KeyTree tree(snapshot, *channel);
    ASSIGN_OR_RETURN(model::KeyRun keys, tree.Read({0, tree.size()}));
    return Control(channel, std::move(keys));
  };
  return snapshot.cache().GetOrMake<Control>(model::DigestOf("Control", channel->digest), load);
}

double Control::At(double frame) const {
  const v1::Channel& settings = channel_->channel();
  const double value =
      curve::ModifiedValueAt({keys()}, static_cast<curve::Extrapolation>(settings.extrapolation()),
                             channel_->modifiers, frame);
  return settings.round_to_integer() ? std::floor(value + 0.5) : value;
}

}  // namespace pegbar::eval
