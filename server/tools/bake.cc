#include "server/model/check.h"
#include "server/tools/apply.h"
#include "server/tools/events.h"
#include "server/tools/flattening.h"

namespace pegbar::tools {
namespace {

using model::DataBlock;

absl::Status PrepareAnimation(const model::Snapshot& snapshot, const v1::Bake& edit,
                              Flattening& job) {
  job.destination = model::Text(snapshot.library(), "/animation/", edit.to_animation());
  v1::DataBlock& block = *job.preparation.Add()->mutable_create_data_block()->mutable_data_block();
  block.set_name(edit.to_animation());
  *block.mutable_animation() = job.animation->settings().animation();
  for (const model::RecordPtr& slot : job.animation->Slots()) {
    v1::CreateSlot& create = *job.preparation.Add()->mutable_create_slot();
    create.set_animation(job.destination);
    *create.mutable_slot() = slot->slot();
  }
  ASSIGN_OR_RETURN(const v1::FrameRange range, RangeOf(snapshot, *job.animation, edit.sampling()));
  ASSIGN_OR_RETURN(const std::vector<Occurrence> events,
                   FindEventsWithin({snapshot, job.animation}, range));
  for (const Occurrence& each : events) *job.preparation.Add() = each.CreateIn(job.destination);
  return absl::OkStatus();
}

std::string LayerName(const v1::Bake& edit) {
  if (edit.has_to_animation()) return "Base";
  return edit.has_to_layer() ? edit.to_layer() : "Baked";
}

absl::StatusOr<Plan> Bake(const model::Snapshot& snapshot, const v1::Bake& edit) {
  Flattening job{.limit_strip = !edit.has_to_animation()};
  ASSIGN_OR_RETURN(job.animation, FindAnimation(snapshot, edit.animation()));
  job.from_identity = job.animation->settings().animation().additive();
  job.destination = job.animation->id();
  if (edit.has_to_animation()) RETURN_IF_ERROR(PrepareAnimation(snapshot, edit, job));
  v1::CreateLayer& create = *job.preparation.Add()->mutable_create_layer();
  create.set_animation(job.destination);
  create.mutable_layer()->set_id(model::NewId());
  create.mutable_layer()->set_name(LayerName(edit));
  return Flatten(snapshot, job, edit.sampling());
}

absl::Status CheckNameIsFree(const model::Snapshot& snapshot, const DataBlock& animation,
                             const v1::Bake& edit) {
  const std::string name = edit.has_to_animation() ? edit.to_animation() : LayerName(edit);
  RETURN_IF_ERROR(model::CheckName(name, "the name to bake to"));
  ASSIGN_OR_RETURN(const model::BlockPtr namesake,
                   BlockNamed(snapshot, v1::DATA_BLOCK_TYPE_ANIMATION, name));
  if (edit.has_to_animation() ? !namesake : !FindLayer(animation, name).ok())
    return absl::OkStatus();
  return model::Error(v1::ERROR_REASON_ALREADY_EXISTS,
                      edit.has_to_animation() ? "animation " : "layer ", model::Quoted(name),
                      " already exists; choose another name to bake to");
}

}  // namespace

edit::Result Apply(edit::Transaction& transaction, const v1::Bake& edit) {
  ASSIGN_OR_RETURN(const model::BlockPtr animation,
                   FindAnimation(transaction.snapshot(), edit.animation()));
  RETURN_IF_ERROR(CheckComplete(transaction.snapshot(), animation));
  RETURN_IF_ERROR(CheckNameIsFree(transaction.snapshot(), *animation, edit));
  if (!edit.has_to_animation()) RETURN_IF_ERROR(WarnOfOtherPlayers(transaction, *animation));
  return CarryOut(transaction, edit, {animation},
                  [&](const model::Snapshot& snapshot) { return Bake(snapshot, edit); });
}

}  // namespace pegbar::tools
