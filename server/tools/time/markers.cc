#include "server/tools/time/markers.h"

#include "server/tools/events.h"

namespace pegbar::tools {
namespace {

using NewFrame = absl::FunctionRef<double(double)>;

v1::FrameRange Moved(v1::FrameRange range, NewFrame new_frame) {
  range.set_start(new_frame(range.start()));
  range.set_end(new_frame(range.end()));
  return range;
}

absl::Status CopyMarkers(NewFrame new_frame, Destination& destination) {
  const MotionSource& source = destination.source();
  edit::Edits& edits = destination.plan().edits;
  ASSIGN_OR_RETURN(std::vector<Occurrence> events,
                   FindEventsWithin({source.snapshot(), source.animation()}, source.range()));
  for (Occurrence& each : events) {
    each.frame = new_frame(each.frame);
    v1::Edit& create = *edits.Add() = each.CreateIn(destination.animation());
    create.mutable_create_event()->mutable_event()->set_id(model::NewId());
  }
  for (const model::RecordPtr& named : source.animation()->Scan(model::kNamedRangePrefix)) {
    const v1::FrameRange& range = named->named_range().range();
    if (range.start() < source.range().start() || range.end() > source.range().end()) continue;
    v1::CreateNamedRange& create = *edits.Add()->mutable_create_named_range();
    create.set_animation(destination.animation());
    *create.mutable_named_range() = named->named_range();
    *create.mutable_named_range()->mutable_range() = Moved(range, new_frame);
  }
  return absl::OkStatus();
}

edit::Edits Updates(const model::DataBlock& animation, NewFrame new_frame) {
  edit::Edits edits;
  for (const model::RecordPtr& each : animation.Scan(model::kEventPrefix)) {
    const double frame = new_frame(each->event().frame());
    if (frame == each->event().frame()) continue;
    v1::UpdateEvent& update = *edits.Add()->mutable_update_event();
    update.set_animation(animation.id());
    update.set_event(each->event().id());
    update.mutable_values()->set_frame(frame);
    update.mutable_update_mask()->add_paths("frame");
  }
  for (const model::RecordPtr& each : animation.Scan(model::kNamedRangePrefix)) {
    const v1::FrameRange& old = each->named_range().range();
    const v1::FrameRange range = Moved(old, new_frame);
    if (range.start() == old.start() && range.end() == old.end()) continue;
    v1::UpdateNamedRange& update = *edits.Add()->mutable_update_named_range();
    update.set_animation(animation.id());
    update.set_named_range(each->named_range().id());
    *update.mutable_values()->mutable_range() = range;
    update.mutable_update_mask()->add_paths("range");
  }
  return edits;
}

bool TakesInAll(const MotionSource& source) {
  const v1::ChannelSelector& lists = source.scope().channels();
  return source.slots().size() == source.animation()->Slots().size() &&
         lists.paths_size() + lists.subtrees_size() + lists.patterns_size() + lists.sets_size() ==
             0;
}

}  // namespace

absl::Status MoveMarkers(NewFrame new_frame, Destination& destination) {
  if (destination.is_new_animation()) return CopyMarkers(new_frame, destination);
  const edit::Edits updates = Updates(*destination.source().animation(), new_frame);
  if (destination.overwrite() && TakesInAll(destination.source())) {
    destination.plan().edits.MergeFrom(updates);
  } else if (!updates.empty()) {
    destination.plan().warnings.emplace_back(
        "events and named ranges keep their frames; they move with a new Animation, or with all "
        "channels by overwriting");
  }
  return absl::OkStatus();
}

}  // namespace pegbar::tools
