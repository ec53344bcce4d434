#include "server/tools/events.h"

#include <algorithm>

#include "server/eval/timeline.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/limits.h"

namespace pegbar::tools {
namespace {

constexpr size_t kMaxOccurrences = 1'000'000;

model::RecordPtr OutermostStrip(const eval::Passage& passage) {
  model::RecordPtr strip;
  for (const eval::Passage* at = &passage; at; at = at->outer) {
    if (at->strip) strip = at->strip->record;
  }
  return strip;
}

}  // namespace

v1::Occurrence Occurrence::ToMessage() const {
  v1::Occurrence message;
  message.set_frame(frame);
  *message.mutable_event() = event->event();
  message.set_animation(animation->id());
  if (strip) message.set_strip(strip->strip().id());
  return message;
}

v1::Edit Occurrence::CreateIn(const std::string& address) const {
  v1::Edit edit;
  v1::CreateEvent& create = *edit.mutable_create_event();
  create.set_animation(address);
  (*create.mutable_event() = event->event()).clear_id();
  create.mutable_event()->set_frame(frame);
  return edit;
}

absl::StatusOr<std::vector<Occurrence>> FindEventsWithin(const model::Referent& animation,
                                                         const v1::FrameRange& range) {
  return FindEvents(animation, range.start(), std::nextafter(range.end(), model::kMaxFrame));
}

absl::StatusOr<std::vector<Occurrence>> FindEvents(const model::Referent& animation, double start,
                                                   double end) {
  v1::FrameRange range;
  range.set_start(start);
  range.set_end(end);
  RETURN_IF_ERROR(model::CheckRange(range));
  int64_t room = model::kMaxChannelsInEvaluation;
  ASSIGN_OR_RETURN(const auto score, eval::ReadScore({animation}, room));
  std::vector<Occurrence> found;
  absl::flat_hash_map<const model::DataBlock*, std::vector<model::RecordPtr>> in_order;
  const auto frame_of = [](const model::RecordPtr& event) { return event->event().frame(); };
  const auto on_source = [&](const eval::Source& source, const eval::Passage& passage) {
    if (source.kind != eval::Source::Kind::kAnimation) return absl::OkStatus();
    const model::BlockPtr& holder = source.scope->played.block;
    const auto [known, is_new] = in_order.try_emplace(holder.get());
    std::vector<model::RecordPtr>& events = known->second;
    if (is_new) {
      std::ranges::copy(holder->Scan(model::kEventPrefix), std::back_inserter(events));
      std::ranges::stable_sort(events, {}, frame_of);
    }
    for (const model::RecordPtr& event : std::span(
             std::ranges::lower_bound(events, passage.start - curve::kOnKeyDistance, {}, frame_of),
             std::ranges::upper_bound(events, passage.end + curve::kOnKeyDistance, {}, frame_of))) {
      const std::optional<double> frame = passage.Plays(event->event().frame());
      if (frame && *frame >= start && *frame < end)
        found.push_back({*frame, event, holder, OutermostStrip(passage)});
    }
    if (found.size() <= kMaxOccurrences) return absl::OkStatus();
    return model::LimitExceeded("the range holds over ", kMaxOccurrences,
                                " events; ask for fewer frames");
  };
  const eval::Stack stack;
  RETURN_IF_ERROR(WalkTimeline(animation.snapshot, *score, start, end, {&stack, on_source}));
  std::ranges::stable_sort(found, {}, [](const Occurrence& each) {
    return std::pair<double, std::string_view>(each.frame, each.event->event().name());
  });
  return found;
}

}  // namespace pegbar::tools
