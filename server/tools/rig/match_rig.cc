#include <algorithm>
#include <optional>

#include "server/edit/fields.h"
#include "server/model/cancellation.h"
#include "server/model/references.h"
#include "server/model/timing.h"
#include "server/tools/motion/write.h"
#include "server/tools/planners.h"
#include "server/tools/rig/fit.h"

namespace pegbar::tools {
namespace {

using model::InvalidValue;

absl::StatusOr<model::Id> FindRig(RigJob& job, int owner, const v1::MatchRig& tool) {
  if (tool.has_rig()) {
    v1::Reference rig = tool.rig();
    if (!model::FollowsHead(rig))
      return InvalidValue("a key cannot pin a rig; pin it on the slot or the object");
    ASSIGN_OR_RETURN(const model::BlockPtr found,
                     edit::ResolveReference(job.source().snapshot(), v1::DATA_BLOCK_TYPE_RIG, rig));
    return found->id();
  }
  RETURN_IF_ERROR(job.Play(job.stage(), 0));
  if (model::Id active = job.stage().ActiveRig(owner); !active.empty()) return active;
  // As after a bake, which keys it off.
  if (const auto& own = job.stage().members()[owner].rig) return own->block->id();
  return InvalidValue(job.Describe(owner), " has no rig; name one");
}

absl::Status ReadClip(const MotionSource& clip, const model::DataBlock& animation,
                      RiggedSlot& slot) {
  const v1::Slot& own = animation.Find(model::SlotKey(slot.before.slot))->slot();
  if (own.type() != v1::DATA_BLOCK_TYPE_OBJECT) return absl::OkStatus();
  const model::RecordPtr played = MatchingSlot(animation, own, *clip.animation());
  if (!played)
    return model::NotFound(Describe(*clip.animation()), " has no slot ",
                           model::Quoted(own.label()));
  const model::RateChange rate(RateOf(animation), RateOf(*clip.animation()));
  std::vector<double> frames = slot.before.frames;
  for (double& frame : frames) frame = model::Snap(rate.Forward(frame));
  ASSIGN_OR_RETURN(const Motion motion, clip.Read(*played, std::move(frames)));
  const auto joints_of = [](const Motion& each) {
    const eval::Skeleton& skeleton = each.body->skeleton;
    return skeleton ? skeleton.block->header().joints() : "";
  };
  if (joints_of(motion) != joints_of(slot.before))
    return InvalidValue(Describe(*clip.animation()), " has another skeleton; retarget it first");
  const Parts& moved = motion.animated[0];
  const bool stands = motion.body->size() > 1 && !moved.rotation &&
                      moved.location == Parts().location && moved.scale == Parts().scale;
  for (int i = 0; i < motion.size(); ++i) {
    slot.wanted[i] = motion.poses[i];
    if (stands) slot.wanted[i][0] = slot.before.poses[i][0];
  }
  return absl::OkStatus();
}

bool Travels(const PropertyTrack& control, const Motion& motion) {
  const Eigen::MatrixXd& values = control.values;
  return values.cols() == 3 && (values.row(0) - values.row(values.rows() - 1)).norm() >
                                   1e-3 * motion.body->Span(motion.poses[0]);
}

bool Turns(const Motion& motion) {
  const auto returns = [](const solve::Transform& first, const solve::Transform& last) {
    return first.rotation.angularDistance(last.rotation) < 1e-3;
  };
  return !std::ranges::equal(motion.poses.front(), motion.poses.back(), returns);
}

v1::Edit CycleOn(const Motion& controls, const Destination& destination) {
  v1::Edit edit;
  v1::UpdateChannels& update = *edit.mutable_update_channels();
  update.mutable_channels()->set_animation(destination.animation());
  update.mutable_channels()->set_layer(destination.layer());
  update.mutable_channels()->set_slot(controls.slot);
  for (const PropertyTrack& each : controls.properties)
    update.mutable_channels()->add_paths(each.path);
  v1::CyclesModifier& cycles = *update.mutable_values()->add_modifiers()->mutable_cycles();
  cycles.set_mode_before(v1::CYCLE_MODE_REPEAT_OFFSET);
  cycles.set_mode_after(v1::CYCLE_MODE_REPEAT_OFFSET);
  update.mutable_update_mask()->add_paths("modifiers");
  return edit;
}

// A looping strip would take a foot's control back to its start while the body goes on, so such
// controls get modifiers, in a layer of their own. When overwriting there is no such strip, and all
// do.
absl::Status WriteLoop(RigJob& job, RiggedSlot& slot, Destination& destination) {
  Motion cycled = slot.after;
  cycled.properties.clear();
  bool travels = false;
  for (PropertyTrack& control : slot.after.properties) {
    const Eigen::MatrixXd& old = slot.before.Track(control.path)->values;
    if (control.is_discrete() || control.values == old) continue;
    const bool goes_on = Travels(control, slot.after);
    travels |= goes_on;
    if (goes_on || destination.overwrite()) cycled.properties.push_back(control);
    if (goes_on && !destination.overwrite()) control.values = old;
  }
  RETURN_IF_ERROR(job.Write(destination));
  if (cycled.properties.empty()) return absl::OkStatus();
  if (!destination.overwrite()) {
    v1::Layer layer;
    layer.set_name("Travelling controls");
    destination.AddLayer(std::move(layer));
    RETURN_IF_ERROR(WriteSamples(cycled, std::vector<Parts>(cycled.body->size()), destination));
  }
  *destination.plan().edits.Add() = CycleOn(cycled, destination);
  if (travels && Turns(cycled)) {
    destination.plan().warnings.emplace_back(
        "the loop turns, and controls in the world go straight on after its first cycle; give "
        "them a space that turns with the body");
  }
  return absl::OkStatus();
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::MatchRig& tool) {
  v1::ToolScope scope = tool.scope();
  std::optional<MotionSource> clip;
  if (tool.has_clip()) {
    ASSIGN_OR_RETURN(clip, MotionSource::Open(snapshot, tool.clip(), "",
                                              {.with_rigs = true, .allow_one_frame = true}));
    if (clip->animation()->settings().animation().additive())
      return InvalidValue(Describe(*clip->animation()), " holds differences, not poses");
  }
  if (clip && !scope.has_range() && scope.named_range().empty()) {
    ASSIGN_OR_RETURN(const auto animation, FindAnimation(snapshot, scope.channels().animation()));
    std::optional<v1::FrameRange> range;
    eval::Cover(clip->range(), {RateOf(*clip->animation()), RateOf(*animation)}, range);
    *scope.mutable_range() = *range;
  }
  ASSIGN_OR_RETURN(RigJob job, RigJob::Open(snapshot, scope, tool.player(), true));
  ASSIGN_OR_RETURN(Destination destination, Destination::Open(job.source(), {"Matched rig"}));
  ASSIGN_OR_RETURN(const int owner, job.FindOwner());
  ASSIGN_OR_RETURN(const model::Id rig, FindRig(job, owner, tool));
  ASSIGN_OR_RETURN(RigFitter fitter, RigFitter::Open(job, owner, rig, {}));
  for (RiggedSlot& slot : job.slots()) {
    slot.wanted = slot.before.poses;
    if (clip) RETURN_IF_ERROR(ReadClip(*clip, *job.source().animation(), slot));
  }
  for (int i = 0; i < job.size(); ++i) {
    RETURN_IF_ERROR(model::ReportProgress("matching controls", i, job.size()));
    RETURN_IF_ERROR(fitter.Fit(i));
  }
  RiggedSlot& own = *job.SlotOf(owner);
  RETURN_IF_ERROR(own.after.loops ? WriteLoop(job, own, destination) : job.Write(destination));
  return job.Finish(std::move(destination), [](edit::Edits&) {});
}

}  // namespace pegbar::tools
