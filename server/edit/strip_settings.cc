#include "server/edit/strip_settings.h"

#include "absl/container/flat_hash_set.h"
#include "server/edit/fields.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/limits.h"
#include "server/model/lookup.h"
#include "server/model/timing.h"

namespace pegbar::edit {
namespace {

using google::protobuf::RepeatedPtrField;
using model::DataBlock;
using model::Describe;
using model::InvalidValue;
using model::RecordPtr;

absl::Status ResolvePaths(RepeatedPtrField<v1::PathMapping>& mappings) {
  if (mappings.size() > model::kMaxMappings) {
    return model::LimitExceeded("the strip maps ", mappings.size(), " paths; the limit is ",
                                model::kMaxMappings);
  }
  for (v1::PathMapping& mapping : mappings) {
    for (std::string* text : {mapping.mutable_source_path(), mapping.mutable_path()}) {
      if (text->empty()) continue;
      ASSIGN_OR_RETURN(const model::Path path, model::ParsePath(*text));
      if (path.index)
        return InvalidValue(model::Quoted(*text), " has an index; map whole properties");
      *text = path.property;
    }
  }
  return absl::OkStatus();
}

absl::Status ResolveSlots(const DataBlock& animation, const DataBlock& source,
                          RepeatedPtrField<v1::SlotMapping>& pairs) {
  absl::flat_hash_set<model::Id> paired;
  for (v1::SlotMapping& pair : pairs) {
    ASSIGN_OR_RETURN(const RecordPtr slot, model::FindSlot(animation, pair.slot()));
    ASSIGN_OR_RETURN(const RecordPtr played, model::FindSlot(source, pair.source_slot()));
    if (!paired.insert(slot->slot().id()).second) {
      return InvalidValue(Describe(animation, slot->key),
                          " is paired twice; one strip plays one slot for it");
    }
    if (slot->slot().type() != played->slot().type()) {
      return InvalidValue(Describe(animation, slot->key),
                          " is for another type of data-block than ",
                          Describe(source, played->key));
    }
    pair.set_slot(slot->slot().id());
    pair.set_source_slot(played->slot().id());
  }
  return absl::OkStatus();
}

absl::Status Resolve(const DataBlock& animation, v1::ReferenceStrip& reference) {
  if (reference.strip().empty())
    return InvalidValue("the Reference strip names no strip to instance");
  ASSIGN_OR_RETURN(const RecordPtr target, model::FindStrip(animation, reference.strip()));
  if (!target->strip().has_keyframe() && !target->strip().has_meta()) {
    return InvalidValue(Describe(animation, target->key),
                        " is itself an instance; instance what it plays");
  }
  reference.set_strip(target->strip().id());
  RETURN_IF_ERROR(ResolveSlots(animation, animation, *reference.mutable_slots()));
  return ResolvePaths(*reference.mutable_paths());
}

absl::Status Resolve(const model::Snapshot& snapshot, const DataBlock& animation, bool pair_slots,
                     v1::AnimationStrip& instance) {
  ASSIGN_OR_RETURN(
      const model::BlockPtr source,
      ResolveReference(snapshot, v1::DATA_BLOCK_TYPE_ANIMATION, *instance.mutable_source()));
  if (instance.reference_pose().has_animation()) {
    v1::Reference& posed = *instance.mutable_reference_pose()->mutable_animation();
    RETURN_IF_ERROR(ResolveReference(snapshot, v1::DATA_BLOCK_TYPE_ANIMATION, posed).status());
  }
  RETURN_IF_ERROR(ResolvePaths(*instance.mutable_paths()));
  if (!pair_slots) return absl::OkStatus();
  if (!instance.slots().empty()) return ResolveSlots(animation, *source, *instance.mutable_slots());
  for (const RecordPtr& slot : animation.Slots()) {
    const RecordPtr played = model::MatchingSlot(animation, slot->slot(), *source);
    if (!played) continue;
    v1::SlotMapping& pair = *instance.add_slots();
    pair.set_slot(slot->slot().id());
    pair.set_source_slot(played->slot().id());
  }
  return absl::OkStatus();
}

absl::Status TakeSourceRange(const model::Snapshot& snapshot, const DataBlock& animation,
                             v1::Strip& strip) {
  if (strip.has_source_range())
    return model::WithContext(model::CheckRange(strip.source_range()), "the source range");
  ASSIGN_OR_RETURN(const std::optional<v1::FrameRange> range,
                   SourceKeyRange(snapshot, animation, strip));
  if (!range)
    return InvalidValue("the strip's source has no keys to fit it to; give a source range");
  *strip.mutable_source_range() = *range;
  return absl::OkStatus();
}

// Values that are no use here are left for the check of the finished strip to name.
absl::StatusOr<model::Timing> TimingWithDefaults(const model::Snapshot& snapshot,
                                                 const DataBlock& animation, v1::Strip strip) {
  FillDefaults(strip);
  if (!std::isnormal(strip.speed()) || strip.speed() < 0) strip.set_speed(1);
  if (!std::isnormal(strip.repeat()) || strip.repeat() < 0) strip.set_repeat(1);
  return TimingOf(snapshot, animation, strip);
}

}  // namespace

void FillDefaults(v1::Strip& strip) {
  if (strip.content_case() == v1::Strip::CONTENT_NOT_SET) strip.mutable_keyframe();
  if (!strip.has_offset()) strip.set_offset(0);
  if (!strip.has_speed()) strip.set_speed(1);
  if (!strip.has_repeat()) strip.set_repeat(1);
  if (!strip.has_influence()) strip.set_influence(1);
  if (strip.hold() == v1::HOLD_UNSPECIFIED) strip.set_hold(v1::HOLD_NONE);
}

absl::Status ResolveContent(const model::Snapshot& snapshot, const DataBlock& animation,
                            bool pair_slots, v1::Strip& strip) {
  if (strip.has_reference()) return Resolve(animation, *strip.mutable_reference());
  if (strip.has_animation())
    return Resolve(snapshot, animation, pair_slots, *strip.mutable_animation());
  return absl::OkStatus();
}

absl::Status FitNew(const model::Snapshot& snapshot, const DataBlock& animation, v1::Strip& strip) {
  RETURN_IF_ERROR(TakeSourceRange(snapshot, animation, strip));
  ASSIGN_OR_RETURN(model::Timing timing, TimingWithDefaults(snapshot, animation, strip));
  if (!strip.has_offset()) {
    strip.set_offset(strip.has_start() ? strip.start()
                                       : model::Snap(timing.rate.Back(timing.first)));
  }
  timing.offset = strip.offset();
  if (!strip.has_start()) strip.set_start(strip.offset());
  if (!strip.has_end() && !strip.loop())
    strip.set_end(timing.FrameAfter(timing.length * timing.repeat));
  return absl::OkStatus();
}

absl::Status FitAgain(const model::Snapshot& snapshot, const DataBlock& animation,
                      v1::Strip& strip) {
  const bool had_range = strip.has_source_range();
  RETURN_IF_ERROR(TakeSourceRange(snapshot, animation, strip));
  ASSIGN_OR_RETURN(model::Timing timing, TimingWithDefaults(snapshot, animation, strip));
  if (!had_range) strip.set_offset(timing.offset = timing.FrameAfter(timing.first));
  strip.clear_end();
  if (!strip.loop()) strip.set_end(timing.FrameAfter(timing.length * timing.repeat));
  return absl::OkStatus();
}

}  // namespace pegbar::edit
