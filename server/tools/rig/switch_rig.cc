#include <optional>

#include "server/model/address.h"
#include "server/model/check.h"
#include "server/model/key_run.h"
#include "server/tools/planners.h"
#include "server/tools/rig/fit.h"
#include "server/tools/strip_update.h"

namespace pegbar::tools {
namespace {

using model::InvalidValue;

// Where the switch ends, if it does.
absl::StatusOr<std::optional<double>> FindEnd(const model::Snapshot& snapshot,
                                              const v1::SwitchRig& tool) {
  if (!tool.scope().has_range() && tool.scope().named_range().empty()) return std::nullopt;
  ASSIGN_OR_RETURN(const MotionSource whole,
                   MotionSource::Open(snapshot, tool.scope(), {.allow_one_frame = true}));
  const v1::FrameRange& range = whole.range();
  if (tool.frame() >= range.start() && tool.frame() <= range.end()) return range.end();
  return InvalidValue("frame ", tool.frame(), " is outside the range ", range.start(), " to ",
                      range.end());
}

// When overwriting, samples keep the old motion on either side of the frame. Those after it are to
// go, and the last before it is to hold, so that nothing slides towards the switch.
void CutAt(double frame, v1::SetKeys& set) {
  const v1::Keys samples = set.keys();
  const bool named = !samples.names().empty();
  const int count = named ? samples.names_size() : samples.values_size() / std::max(set.width(), 1);
  const bool curved = !model::IsDiscrete(set.kind());
  v1::Keys& keys = *set.mutable_keys();
  keys.Clear();
  for (int i = 0; i < count && model::FrameOf(samples, i) <= frame + 1e-6; ++i) {
    keys.add_frames(model::FrameOf(samples, i));
    if (named) keys.add_names(samples.names(i));
    for (int c = 0; !named && c < set.width(); ++c)
      keys.add_values(samples.values(i * set.width() + c));
    if (curved) keys.add_interpolations(v1::INTERPOLATION_LINEAR);
  }
  if (!curved) return;
  if (keys.frames_size() > 1)
    keys.set_interpolations(keys.frames_size() - 2, v1::INTERPOLATION_CONSTANT);
  keys.add_left_types(v1::HANDLE_TYPE_NONE);
  keys.add_right_types(v1::HANDLE_TYPE_NONE);
}

v1::Edit Span(const Destination& destination, double start, std::optional<double> end) {
  v1::Edit edit;
  v1::Strip& values =
      UpdateStrip(destination.animation(), destination.layer(), {"start", "end"}, edit);
  values.set_start(start);
  if (end) values.set_end(*end);
  return edit;
}

absl::StatusOr<model::Id> FindRig(RigJob& job, int owner, const v1::SwitchRig& tool) {
  if (!tool.has_rig()) {
    RETURN_IF_ERROR(job.Play(job.stage(), 0));
    return job.stage().ActiveRig(owner);
  }
  if (tool.rig().empty()) return model::Id();
  ASSIGN_OR_RETURN(const model::BlockPtr rig,
                   model::FindBlock(job.source().snapshot(), tool.rig(), v1::DATA_BLOCK_TYPE_RIG));
  return rig->id();
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::SwitchRig& tool) {
  RETURN_IF_ERROR(model::CheckFrame(tool.frame(), "the frame"));
  if (!tool.has_rig() && tool.values().empty())
    return InvalidValue("there is nothing to switch; give a rig, or values for controls");
  if (tool.scope().has_to_animation())
    return InvalidValue("a switch makes a layer or overwrites one, and makes no Animation");
  ASSIGN_OR_RETURN(const std::optional<double> end, FindEnd(snapshot, tool));
  if (end && tool.scope().overwrite())
    return InvalidValue("when overwriting, a switch lasts until the next keys, and takes no range");
  v1::ToolScope scope = tool.scope();
  scope.clear_named_range();
  scope.mutable_range()->set_start(tool.frame());
  scope.mutable_range()->set_end(tool.frame());
  ASSIGN_OR_RETURN(RigJob job, RigJob::Open(snapshot, scope, tool.player(), true));
  ASSIGN_OR_RETURN(Destination destination, Destination::Open(job.source(), {"Switch"}));
  ASSIGN_OR_RETURN(const int owner, job.FindOwner());
  ASSIGN_OR_RETURN(const model::Id rig, FindRig(job, owner, tool));
  ASSIGN_OR_RETURN(RigFitter fitter, RigFitter::Open(job, owner, rig, tool.values()));
  RETURN_IF_ERROR(job.Play(job.stage(), 0));
  job.stage().Pose();
  for (RiggedSlot& slot : job.slots()) slot.wanted = {job.stage().PoseOf(slot.performer)};
  RETURN_IF_ERROR(fitter.Fit(0));
  RETURN_IF_ERROR(fitter.DropNeedless(0));
  destination.Cover(std::nullopt);
  RETURN_IF_ERROR(job.Write(destination));
  if (!destination.overwrite()) {
    const v1::Edit span = Span(destination, tool.frame(), end);
    return job.Finish(std::move(destination), [&](edit::Edits& edits) { *edits.Add() = span; });
  }
  ASSIGN_OR_RETURN(const KeyTarget target, job.source().TargetOf(job.slots().front().before.slot));
  return job.Finish(std::move(destination), [&](edit::Edits& edits) {
    for (v1::Edit& edit : edits) {
      if (edit.has_set_keys()) CutAt(target.frame, *edit.mutable_set_keys());
    }
  });
}

}  // namespace pegbar::tools
