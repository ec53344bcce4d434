#include "server/tools/clips/travel_handover.h"

#include <algorithm>
#include <initializer_list>
#include <string>
#include <vector>

#include "server/model/key_tree.h"
#include "server/model/selection.h"
#include "server/tools/plan.h"
#include "server/tools/strip_update.h"

namespace pegbar::tools {
namespace {

// Of the body's span.
constexpr double kTolerance = 1e-3;

// Two samples of the range, and the same in the cycles around it.
std::vector<double> FramesOfCycles(const v1::FrameRange& range) {
  const std::vector<double> frames = FramesWithin(range.start(), range.end());
  std::vector<double> chosen;
  for (const int cycle : {-1, 0, 1}) {
    for (const size_t sample : {size_t{0}, frames.size() / 3})
      chosen.push_back(frames[sample] + cycle * (range.end() - range.start()));
  }
  chosen.erase(std::ranges::unique(chosen).begin(), chosen.end());
  return chosen;
}

absl::StatusOr<bool> GoesTheSameWay(const MotionSource& source, const Motion& before, int joint,
                                    const edit::Edits& edits) {
  ASSIGN_OR_RETURN(model::Snapshot snapshot, TryOut(source.snapshot(), edits));
  ASSIGN_OR_RETURN(const Motion after,
                   source.With(std::move(snapshot)).Read(*source.slots().front(), before.frames));
  const double near = kTolerance * before.body->Span(before.poses.front());
  for (const int each : before.hierarchy().Subtree(joint)) {
    const auto is_near = [&](const auto& a, const auto& b) { return (a - b).norm() <= near; };
    if (!std::ranges::equal(before.TrailOf(each), after.TrailOf(each), is_near)) return false;
  }
  return true;
}

v1::Strip& AddStripUpdate(const KeyTarget& target, std::initializer_list<const char*> fields,
                          edit::Edits& edits) {
  return UpdateStrip(target.animation->id(), target.strip->strip().id(), fields, *edits.Add());
}

void AddCycles(const v1::ChannelSelector& channels, v1::CycleMode mode, edit::Edits& edits) {
  if (channels.paths().empty()) return;
  v1::UpdateChannels& update = *edits.Add()->mutable_update_channels();
  *update.mutable_channels() = channels;
  v1::CyclesModifier& cycles = *update.mutable_values()->add_modifiers()->mutable_cycles();
  cycles.set_mode_before(mode);
  cycles.set_mode_after(mode);
  update.mutable_update_mask()->add_paths("modifiers");
}

// Whether a Cycles modifier would repeat the channel as a loop from `start` to `end` does.
absl::StatusOr<bool> FillsCycle(const model::Snapshot& snapshot, const model::Record& channel,
                                double start, double end) {
  const model::KeyTree tree(snapshot, channel);
  if (tree.size() < 2) return true;
  ASSIGN_OR_RETURN(const model::KeyRun first, tree.Read({0, 1}));
  ASSIGN_OR_RETURN(const model::KeyRun last, tree.Read({tree.size() - 1, tree.size()}));
  return first.curve(0).front().frame == start && last.curve(0).back().frame == end;
}

// Repeats the strip's channels by modifiers, and `travelling` further on each time. A strip that
// loops stops doing so, unless a channel needs that as it can take no Cycles modifier.
absl::Status RepeatByCurves(const MotionSource& source, const KeyTarget& target,
                            const std::string& travelling, edit::Edits& edits) {
  v1::ChannelSelector all;
  all.set_animation(target.animation->id());
  all.set_strip(target.strip->strip().id());
  all.set_slot(target.slot->slot().id());
  ASSIGN_OR_RETURN(const model::Snapshot snapshot, TryOut(source.snapshot(), edits));
  ASSIGN_OR_RETURN(const auto animation, model::FindAnimation(snapshot, all.animation()));
  ASSIGN_OR_RETURN(const auto channels, model::SelectChannels(snapshot, *animation, all));
  const bool loops = target.strip->strip().loop();
  const double end = target.frame + source.range().end() - source.range().start();
  v1::ChannelSelector repeating = all;
  v1::ChannelSelector going_on = all;
  for (const model::RecordPtr& record : channels) {
    const v1::Channel& channel = record->channel();
    const model::RecordPtr old = source.animation()->Find(record->key);
    // What played once and is not rewritten goes on doing so.
    if (!loops && old && old->digest == record->digest) continue;
    ASSIGN_OR_RETURN(const bool fills, FillsCycle(snapshot, *record, target.frame, end));
    const bool is_curve = model::IsBezierKind(channel.kind());
    if (record->path.property == travelling &&
        std::ranges::all_of(channel.modifiers(), &v1::CurveModifier::has_cycles)) {
      going_on.add_paths(channel.path());
    } else if (is_curve && fills && channel.modifiers().empty()) {
      repeating.add_paths(channel.path());
    } else if (loops) {
      return absl::OkStatus();
    }
  }
  AddCycles(repeating, v1::CYCLE_MODE_REPEAT, edits);
  AddCycles(going_on, v1::CYCLE_MODE_REPEAT_OFFSET, edits);
  if (!loops) return absl::OkStatus();
  AddStripUpdate(target, {"source_range", "offset", "loop", "placement"}, edits)
      .set_offset(source.range().start() - target.frame);
  return absl::OkStatus();
}

}  // namespace

absl::Status HandOverTravel(const MotionSource& source, int watched, int traveller,
                            edit::Edits& edits) {
  const model::Record& slot = *source.slots().front();
  ASSIGN_OR_RETURN(const Motion before, source.Read(slot, FramesOfCycles(source.range())));
  ASSIGN_OR_RETURN(bool same, GoesTheSameWay(source, before, watched, edits));
  if (same) return absl::OkStatus();
  ASSIGN_OR_RETURN(const KeyTarget target, source.TargetOf(slot.slot().id()));
  const v1::Strip& strip = target.strip->strip();
  const bool one_slot = source.animation()->Slots().size() == 1;
  // Other slots would share a placement of the own transform, and their joints would stop.
  if (strip.placement().travel() && (traveller > 0 || one_slot)) {
    v1::Placement& placement = *AddStripUpdate(target, {"placement"}, edits).mutable_placement();
    placement = strip.placement();
    placement.set_joint(before.body->names[traveller]);
    placement.set_own_transform(traveller == 0);
  } else if (!strip.loop() || one_slot) {
    const std::string location = before.body->PathOf(traveller, model::Role::kLocation);
    RETURN_IF_ERROR(RepeatByCurves(source, target, location, edits));
  }
  ASSIGN_OR_RETURN(same, GoesTheSameWay(source, before, watched, edits));
  if (same) return absl::OkStatus();
  return Unsolvable("when overwriting, ", before.body->Describe(traveller),
                    " cannot carry this loop on from cycle to cycle; write to a new layer or "
                    "Animation");
}

}  // namespace pegbar::tools
