#include "server/tools/motion/scratch.h"

#include "server/tools/plan.h"

namespace pegbar::tools {

Scratch::Scratch(const MotionSource& source, const model::Record& slot, bool additive)
    : snapshot_(source.snapshot()) {
  address_.set_animation(model::NewId());
  address_.set_layer(model::NewId());
  address_.set_slot(slot.slot().id());

  v1::DataBlock& block = *edits_.Add()->mutable_create_data_block()->mutable_data_block();
  block.set_id(address_.animation());
  block.set_name("scratch " + block.id());
  *block.mutable_animation()->mutable_rate() = RateOf(*source.animation());
  block.mutable_animation()->set_additive(additive);

  v1::CreateSlot& own_slot = *edits_.Add()->mutable_create_slot();
  own_slot.set_animation(address_.animation());
  *own_slot.mutable_slot() = slot.slot();
  own_slot.mutable_slot()->clear_parent();
  own_slot.mutable_slot()->clear_rig();

  v1::CreateLayer& layer = *edits_.Add()->mutable_create_layer();
  layer.set_animation(address_.animation());
  layer.mutable_layer()->set_id(address_.layer());
  layer.mutable_layer()->set_name("Base");
}

absl::StatusOr<Motion> Scratch::Read(std::vector<double> frames) const {
  ASSIGN_OR_RETURN(const model::Snapshot tried, TryOut(snapshot_, edits_));
  v1::ToolScope scope;
  scope.mutable_channels()->set_animation(address_.animation());
  scope.mutable_range();
  ASSIGN_OR_RETURN(const MotionSource source,
                   MotionSource::Open(tried, scope, {.allow_one_frame = true}));
  return source.Read(*source.slots().front(), std::move(frames));
}

}  // namespace pegbar::tools
