#include "server/tools/physics/onward.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "server/model/timing.h"
#include "server/tools/events.h"
#include "server/tools/motion/write.h"
#include "server/tools/strip_update.h"

namespace pegbar::tools {
namespace {

absl::StatusOr<std::vector<double>> FramesOnTo(const Motion& motion, double end) {
  RETURN_IF_ERROR(CheckMotionSize(*motion.body, end - motion.frames.front()));
  std::vector<double> frames = motion.frames;
  const std::vector<double> more = FramesWithin(frames.back(), end);
  frames.insert(frames.end(), more.begin() + 1, more.end());
  return frames;
}

absl::StatusOr<Motion> ReadToLastKey(const MotionSource& source, const Motion& range) {
  ASSIGN_OR_RETURN(const auto keys, model::KeyRangeOf(source.snapshot(), *source.animation()));
  if (!keys) return range;
  ASSIGN_OR_RETURN(std::vector<double> frames, FramesOnTo(range, keys->end()));
  return source.Read(*source.slots().front(), std::move(frames));
}

absl::Status WarnOfWhatStays(const MotionSource& source, const Motion& before, const Motion& after,
                             Plan& plan) {
  const double longer = after.frames.back() - before.frames.back();
  if (longer == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<Occurrence> events,
                   FindEvents({source.snapshot(), source.animation()}, before.frames.front(),
                              before.frames.back()));
  if (!events.empty() || source.animation()->Slots().size() > 1) {
    plan.warnings.push_back(model::Text("the motion's length changed by ", longer,
                                        " frames, but events and other slots keep theirs"));
  }
  return absl::OkStatus();
}

// The scope reaches on to the end of the longer of the two motions.
absl::StatusOr<Plan> WriteOnward(const MotionSource& source, const std::string& layer_name,
                                 double old_end, const Motion& after) {
  ASSIGN_OR_RETURN(const std::vector<double> frames, FramesOnTo(after, old_end));
  v1::ToolScope scope = source.scope();
  scope.clear_named_range();
  scope.mutable_range()->set_start(frames.front());
  scope.mutable_range()->set_end(frames.back());
  ASSIGN_OR_RETURN(const MotionSource wide,
                   MotionSource::Open(source.snapshot(), scope, {.one_slot = true}));
  ASSIGN_OR_RETURN(Destination destination, Destination::Open(wide, {layer_name}));
  ASSIGN_OR_RETURN(const Motion before, wide.Read(*wide.slots().front(), frames));
  RETURN_IF_ERROR(WriteMotion(before, after.Warped(frames, frames), destination));
  const model::Id layer = destination.layer();
  Plan plan = std::move(destination).Finish();
  if (plan.edits.empty() || scope.overwrite()) return plan;
  // The figure must not leap back after the last key.
  UpdateStrip(source.animation()->id(), layer, {"hold"}, *plan.edits.Add())
      .set_hold(v1::HOLD_FORWARD);
  return plan;
}

}  // namespace

absl::StatusOr<Plan> ChangeOnward(const model::Snapshot& snapshot, const v1::ToolScope& scope,
                                  const std::string& layer_name, bool moves_on,
                                  OnwardChange change) {
  ASSIGN_OR_RETURN(const MotionSource source,
                   MotionSource::Open(snapshot, scope, {.one_slot = true}));
  ASSIGN_OR_RETURN(Destination destination, Destination::Open(source, {layer_name}));
  ASSIGN_OR_RETURN(const Motion range, source.Read(*source.slots().front()));
  const bool goes_beyond = moves_on && !source.is_whole() && !destination.is_new_animation();
  ASSIGN_OR_RETURN(const Motion before,
                   goes_beyond ? ReadToLastKey(source, range) : absl::StatusOr<Motion>(range));
  Plan& report = destination.plan();
  ASSIGN_OR_RETURN(const Motion after, change(range, before, report));
  RETURN_IF_ERROR(WarnOfWhatStays(source, before, after, report));
  if (!goes_beyond) {
    RETURN_IF_ERROR(WriteMotion(before, after, destination));
    return std::move(destination).Finish();
  }
  ASSIGN_OR_RETURN(Plan plan, WriteOnward(source, layer_name, before.frames.back(), after));
  plan.result.MergeFrom(report.result);
  plan.warnings.insert(plan.warnings.end(), report.warnings.begin(), report.warnings.end());
  return plan;
}

}  // namespace pegbar::tools
