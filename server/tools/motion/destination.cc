#include "server/tools/motion/destination.h"

#include <algorithm>

#include "server/model/address.h"
#include "server/model/check.h"
#include "server/model/timing.h"
#include "server/tools/events.h"
#include "server/tools/strip_update.h"

namespace pegbar::tools {

using model::Quoted;

absl::StatusOr<Destination> Destination::Open(const MotionSource& source,
                                              const DestinationOptions& options) {
  const v1::ToolScope& scope = source.scope();
  Destination destination(source);
  v1::Layer layer;
  layer.set_name(scope.has_to_layer() ? scope.to_layer() : options.layer_name);
  if (scope.has_to_animation() || !options.animation_name.empty()) {
    if (scope.has_to_layer() || scope.overwrite())
      return model::InvalidValue("this tool makes a new Animation, and writes to no layer");
    RETURN_IF_ERROR(destination.MakeAnimation(
        scope.has_to_animation() ? scope.to_animation() : options.animation_name, options));
    layer.set_name("Base");
    destination.AddLayer(std::move(layer));
    return destination;
  }
  destination.animation_ = source.animation()->id();
  for (const model::RecordPtr& each : source.animation()->Layers())
    destination.layer_names_.insert(each->layer().name());
  if (!source.is_whole()) destination.covered_ = source.range();
  if (scope.overwrite()) {
    ASSIGN_OR_RETURN(const KeyTarget target, source.TargetOf(source.slots().front()->slot().id()));
    destination.layer_ = target.layer->layer().id();
    return destination;
  }
  RETURN_IF_ERROR(model::CheckName(layer.name(), "the new layer's name"));
  if (scope.has_to_layer() && destination.layer_names_.contains(layer.name())) {
    return model::Error(v1::ERROR_REASON_ALREADY_EXISTS, Describe(*source.animation()),
                        " already has a layer ", Quoted(layer.name()),
                        "; choose another name, or overwrite its keys");
  }
  destination.AddLayer(std::move(layer));
  return destination;
}

absl::Status Destination::MakeAnimation(const std::string& name,
                                        const DestinationOptions& options) {
  RETURN_IF_ERROR(model::CheckName(name, "the new Animation's name"));
  const model::DataBlock& original = *source_.animation();
  is_new_animation_ = true;
  animation_ = model::Text(source_.snapshot().library(), "/animation/", name);
  v1::DataBlock& block = *plan_.edits.Add()->mutable_create_data_block()->mutable_data_block();
  block.set_name(name);
  *block.mutable_animation() = options.settings.value_or(original.settings().animation());
  const v1::MotionKind kind = original.settings().info().kind();
  if (source_.is_whole() && (kind == v1::MOTION_KIND_POSE || kind == v1::MOTION_KIND_SNIPPET))
    block.mutable_info()->set_kind(kind);
  for (const model::RecordPtr& slot : source_.slots()) {
    v1::CreateSlot& create = *plan_.edits.Add()->mutable_create_slot();
    create.set_animation(animation_);
    *create.mutable_slot() = slot->slot();
    create.mutable_slot()->clear_parent();
    if (!options.skeleton) continue;
    *create.mutable_slot()->mutable_skeleton() = *options.skeleton;
    create.mutable_slot()->clear_rig();
  }
  for (const model::RecordPtr& slot : source_.slots()) {
    if (source_.slots().size() == 1 || slot->slot().parent().empty()) continue;
    v1::UpdateSlot& update = *plan_.edits.Add()->mutable_update_slot();
    update.set_animation(animation_);
    update.set_slot(slot->slot().id());
    update.mutable_values()->set_parent(slot->slot().parent());
    update.mutable_update_mask()->add_paths("parent");
  }
  if (!options.with_events) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<Occurrence> events,
                   FindEventsWithin({source_.snapshot(), source_.animation()}, source_.range()));
  for (const Occurrence& each : events) {
    v1::Edit& create = *plan_.edits.Add() = each.CreateIn(animation_);
    create.mutable_create_event()->mutable_event()->set_id(model::NewId());
  }
  return absl::OkStatus();
}

void Destination::AddLayer(v1::Layer layer) {
  const std::string wanted = layer.name();
  for (int number = 1; !layer_names_.insert(layer.name()).second; ++number)
    layer.set_name(absl::StrCat(std::string(wanted), ".", absl::Dec(number, absl::kZeroPad3)));
  layer.set_id(layer_ = model::NewId());
  new_layers_.push_back({layer_});
  v1::CreateLayer& create = *plan_.edits.Add()->mutable_create_layer();
  create.set_animation(animation_);
  *create.mutable_layer() = std::move(layer);
}

void Destination::Loop(const v1::FrameRange& range, const std::optional<std::string>& travelling) {
  if (new_layers_.empty()) return;
  v1::Strip& strip = new_layers_.back().loop.emplace();
  *strip.mutable_source_range() = range;
  strip.set_offset(range.start());
  strip.set_loop(true);
  if (!travelling) return;
  strip.mutable_placement()->set_travel(true);
  strip.mutable_placement()->set_joint(*travelling);
  // Several slots share the placement, whose default suits those with and without a skeleton.
  strip.mutable_placement()->set_own_transform(travelling->empty() && source_.slots().size() == 1 &&
                                               source_.slots().front()->slot().has_skeleton());
}

absl::Status Destination::Put(const model::Id& slot, ChannelKeys keys) {
  has_keys_ = true;
  if (!new_layers_.empty()) {
    v1::ChannelAddress address;
    address.set_animation(animation_);
    address.set_layer(layer_);
    address.set_slot(slot);
    RETURN_IF_ERROR(NoteBlend(slot, keys.path));
    AddKeys(address, std::move(keys), plan_.edits);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const KeyTarget target, source_.TargetOf(slot));
  for (double& frame : *keys.keys.mutable_frames())
    frame = model::Snap(frame + target.frame - source_.range().start());
  v1::FrameRange range;
  range.set_start(target.frame);
  range.set_end(target.frame + source_.range().end() - source_.range().start());
  return replacer_.Replace(target, range, std::move(keys), plan_.edits);
}

// A shortest-arc layer rewrites only the property that poses, which for a control is its
// quaternion.
absl::Status Destination::NoteBlend(const model::Id& slot, const std::string& text) {
  ASSIGN_OR_RETURN(const model::Path path, model::ParsePath(text));
  if (!model::IsRotation(path.role)) return absl::OkStatus();
  if (!poses_.contains(slot)) {
    const model::RecordPtr record = source_.animation()->Find(model::SlotKey(slot));
    ASSIGN_OR_RETURN(poses_[slot], source_.Read(*record, {source_.range().start()}));
  }
  const PropertyTrack* track = poses_[slot].Track(path.property);
  const bool separate = track && track->per_component;
  NewLayer& layer = new_layers_.back();
  layer.needs_arc |= !separate;
  if (separate && path.role != model::Role::kQuaternion &&
      (layer.separate_paths.empty() || layer.separate_paths.back() != path.property)) {
    layer.separate_paths.push_back(path.property);
  }
  return absl::OkStatus();
}

void Destination::SettleBlend(const NewLayer& layer) {
  if (layer.separate_paths.empty()) return;
  if (!layer.needs_arc) {
    for (v1::Edit& edit : plan_.edits) {
      if (edit.create_layer().layer().id() != layer.id) continue;
      edit.mutable_create_layer()->mutable_layer()->set_rotation_blend(
          v1::ROTATION_BLEND_PER_COMPONENT);
    }
  } else if (!is_new_animation_) {
    plan_.warnings.push_back(model::Text(
        "the new layer does not change these rotations, which are mixed per component while its "
        "others are not: ",
        model::ListNames(layer.separate_paths), "; run the tool on them alone, or overwrite"));
  }
}

Plan Destination::Finish() && {
  if (!has_keys_ && !is_new_animation_) {
    plan_.edits.Clear();
    plan_.warnings.emplace_back("the tool found nothing to change");
    return std::move(plan_);
  }
  for (const NewLayer& layer : new_layers_) {
    SettleBlend(layer);
    if (layer.loop) {
      UpdateStrip(animation_, layer.id, {"source_range", "offset", "loop", "placement"},
                  *plan_.edits.Add()) = *layer.loop;
    } else if (covered_) {
      v1::Strip& values = UpdateStrip(animation_, layer.id, {"start", "end"}, *plan_.edits.Add());
      values.set_start(covered_->start());
      values.set_end(covered_->end());
    }
  }
  return std::move(plan_);
}

}  // namespace pegbar::tools
