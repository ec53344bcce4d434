#include "server/model/check.h"
#include "server/tools/apply.h"
#include "server/tools/channel_choice.h"
#include "server/tools/events.h"
#include "server/tools/flattening.h"

namespace pegbar::tools {
namespace {

using model::DataBlock;
using model::RecordPtr;

// With its range filled in.
absl::StatusOr<v1::Sampling> SamplingOf(const model::Snapshot& snapshot, const DataBlock& source,
                                        const v1::ExtractClip& edit) {
  v1::Sampling sampling = edit.sampling();
  if (edit.named_range().empty()) {
    ASSIGN_OR_RETURN(const v1::FrameRange range, RangeOf(snapshot, source, sampling));
    *sampling.mutable_range() = range;
    return sampling;
  }
  if (sampling.has_range()) return model::InvalidValue("give a range or a named range, not both");
  ASSIGN_OR_RETURN(const RecordPtr named, FindNamedRange(source, edit.named_range()));
  *sampling.mutable_range() = named->named_range().range();
  return sampling;
}

absl::StatusOr<std::vector<RecordPtr>> NeededSlots(const model::Snapshot& snapshot,
                                                   const Flattening& job) {
  std::vector<RecordPtr> needed;
  for (const RecordPtr& slot : job.animation->Slots()) {
    v1::PoseQuery query;
    query.set_subject(job.animation->id());
    query.set_slot(slot->slot().id());
    ASSIGN_OR_RETURN(const PropertyReader reader,
                     PropertyReader::Open(snapshot, query, {.without_rigs = true}));
    if (!ChosenComponents(reader, job.chosen, query.slot()).empty()) needed.push_back(slot);
  }
  if (!needed.empty()) return needed;
  return model::NotFound("nothing that is animated in ", Describe(*job.animation),
                         " is chosen to be extracted");
}

v1::DataBlock SettingsOfClip(const DataBlock& source, const v1::ExtractClip& edit, double length) {
  v1::DataBlock clip;
  clip.set_id(edit.id());
  clip.set_name(edit.name());
  *clip.mutable_animation() = source.settings().animation();
  *clip.mutable_info() = edit.info();
  if (edit.info().kind() == v1::MOTION_KIND_UNSPECIFIED)
    clip.mutable_info()->set_kind(length == 0 ? v1::MOTION_KIND_POSE : v1::MOTION_KIND_CLIP);
  return clip;
}

// The plan chooses no ids, so each use of it makes new ones.
absl::StatusOr<Plan> Extract(const model::Snapshot& snapshot, const v1::ExtractClip& edit) {
  Flattening job{.start = edit.start()};
  ASSIGN_OR_RETURN(job.animation, FindAnimation(snapshot, edit.channels().animation()));
  const DataBlock& source = *job.animation;
  ASSIGN_OR_RETURN(const v1::Sampling sampling, SamplingOf(snapshot, source, edit));
  const v1::FrameRange& range = sampling.range();
  const double length = range.end() - range.start();
  RETURN_IF_ERROR(model::CheckFrame(edit.start() + length, "the clip's last frame"));
  ASSIGN_OR_RETURN(job.chosen, MatcherFor(snapshot, source, edit.channels()));
  ASSIGN_OR_RETURN(job.slots, NeededSlots(snapshot, job));
  job.from_identity = source.settings().animation().additive();
  job.destination = model::Text(snapshot.library(), "/animation/", edit.name());

  *job.preparation.Add()->mutable_create_data_block()->mutable_data_block() =
      SettingsOfClip(source, edit, length);
  for (const RecordPtr& slot : job.slots) {
    v1::CreateSlot& create = *job.preparation.Add()->mutable_create_slot();
    create.set_animation(job.destination);
    *create.mutable_slot() = slot->slot();
    const auto is_parent = [&](const RecordPtr& other) {
      return other->slot().id() == slot->slot().parent();
    };
    if (std::ranges::none_of(job.slots, is_parent)) create.mutable_slot()->clear_parent();
  }
  ASSIGN_OR_RETURN(std::vector<Occurrence> events,
                   FindEventsWithin({snapshot, job.animation}, range));
  for (Occurrence& each : events) {
    each.frame = job.NewFrame(each.frame, range);
    *job.preparation.Add() = each.CreateIn(job.destination);
  }
  v1::CreateLayer& create = *job.preparation.Add()->mutable_create_layer();
  create.set_animation(job.destination);
  create.mutable_layer()->set_name("Base");
  return Flatten(snapshot, job, sampling);
}

absl::Status CheckRequest(const model::Snapshot& snapshot, const v1::ExtractClip& edit) {
  if (!edit.channels().layer().empty() || !edit.channels().strip().empty()) {
    return model::InvalidValue(
        "a clip is extracted from the result of all the layers; leave out the layer and strip");
  }
  RETURN_IF_ERROR(model::CheckFrame(edit.start(), "the clip's first frame"));
  RETURN_IF_ERROR(model::CheckName(edit.name(), "the clip's name"));
  ASSIGN_OR_RETURN(const model::BlockPtr namesake,
                   BlockNamed(snapshot, v1::DATA_BLOCK_TYPE_ANIMATION, edit.name()));
  if (!namesake) return absl::OkStatus();
  return model::Error(v1::ERROR_REASON_ALREADY_EXISTS, Describe(*namesake),
                      " already exists; choose another name for the clip");
}

}  // namespace

edit::Result Apply(edit::Transaction& transaction, const v1::ExtractClip& edit) {
  ASSIGN_OR_RETURN(const model::BlockPtr source,
                   FindAnimation(transaction.snapshot(), edit.channels().animation()));
  RETURN_IF_ERROR(CheckComplete(transaction.snapshot(), source));
  RETURN_IF_ERROR(CheckRequest(transaction.snapshot(), edit));
  const auto extract = [&](const model::Snapshot& snapshot) { return Extract(snapshot, edit); };
  ASSIGN_OR_RETURN(v1::EditResult result, CarryOut(transaction, edit, {source}, extract));
  if (!edit.has_publish()) return result;
  v1::Publish publish = edit.publish();
  publish.set_data_block(result.id());
  ASSIGN_OR_RETURN(const v1::EditResult published, edit::Apply(transaction, publish));
  result.set_version(published.version());
  return result;
}

}  // namespace pegbar::tools
