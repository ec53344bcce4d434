#include <algorithm>

#include "server/edit/fields.h"
#include "server/model/address.h"
#include "server/model/limits.h"
#include "server/model/text.h"
#include "server/tools/clips/transfer.h"
#include "server/tools/motion/figure_slot.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"
#include "server/tools/planners.h"

namespace pegbar::tools {
namespace {

using model::InvalidValue;

constexpr double kLargestTravelScale = 1e6;
constexpr SourceOptions kAsItShows = {.with_rigs = true, .allow_one_frame = true};

absl::Status CheckHoldsPoses(const model::DataBlock& animation) {
  if (!animation.settings().animation().additive()) return absl::OkStatus();
  return InvalidValue(Describe(animation),
                      " is additive, and holds no poses to retarget; retarget "
                      "the clip that it was made from, and make that additive");
}

// From the first slot whose skeleton has the body's joints.
absl::StatusOr<solve::Pose> ReadPose(const MotionSource& source, double frame, const Body& body) {
  RETURN_IF_ERROR(CheckWithin(frame, -model::kMaxFrame, model::kMaxFrame, "the pose's frame"));
  RETURN_IF_ERROR(CheckHoldsPoses(*source.animation()));
  for (const model::RecordPtr& slot : source.slots()) {
    ASSIGN_OR_RETURN(Motion motion, source.Read(*slot, {frame}));
    if (motion.body->names != body.names) continue;
    RETURN_IF_ERROR(PlaceInStage(source, motion));
    return std::move(motion.poses[0]);
  }
  return InvalidValue(Describe(*source.animation()), " gives no pose for ",
                      Describe(*body.skeleton.block), ", as it plays on other joints");
}

absl::StatusOr<solve::Pose> ReadPose(const model::Snapshot& snapshot, const v1::ReferencePose& pose,
                                     const Body& body) {
  ASSIGN_OR_RETURN(const auto source,
                   MotionSource::Open(snapshot, pose.animation(), "", kAsItShows));
  return ReadPose(source, pose.frame(), body);
}

absl::StatusOr<TransferOptions> OptionsOf(const v1::Retarget& tool, const MotionSource& source,
                                          const Body& from, const Body& to) {
  TransferOptions options;
  if (tool.has_travel_scale()) {
    RETURN_IF_ERROR(CheckWithin(tool.travel_scale(), 0, kLargestTravelScale, "the travel scale"));
    options.travel_scale = tool.travel_scale();
  }
  if (tool.source_pose().has_animation()) {
    ASSIGN_OR_RETURN(options.source_pose, ReadPose(source.snapshot(), tool.source_pose(), from));
  } else if (tool.has_source_pose()) {
    ASSIGN_OR_RETURN(options.source_pose, ReadPose(source, tool.source_pose().frame(), from));
  }
  if (!tool.has_target_pose()) return options;
  if (!tool.target_pose().has_animation())
    return InvalidValue("the target pose needs an Animation that plays on the target");
  ASSIGN_OR_RETURN(options.target_pose, ReadPose(source.snapshot(), tool.target_pose(), to));
  return options;
}

// The name of the target's joint for one of the source's, or null.
const std::string* PairedName(const std::string& joint, const Body& from, const Body& to,
                              const JointPairs& pairs) {
  if (!from.skeleton.Find(joint)) return nullptr;
  const int paired = pairs.target_of[*from.Find(joint)];
  return paired < 0 ? nullptr : &to.names[paired];
}

// A joint's own properties go to its pair.
absl::Status CopyProperties(const Motion& source, const JointPairs& pairs, Transferred& result) {
  std::vector<std::string> dropped;
  for (PropertyTrack track : source.properties) {
    if (!track.chosen) continue;
    ASSIGN_OR_RETURN(const model::Path path, model::ParsePath(track.path));
    if (!path.joint.empty()) {
      const std::string* name = PairedName(path.joint, *source.body, *result.motion.body, pairs);
      if (!name) {
        dropped.push_back(track.path);
        continue;
      }
      track.path.replace(0, model::JointPath(path.joint).size(), model::JointPath(*name));
    }
    result.motion.properties.push_back(std::move(track));
  }
  if (!dropped.empty()) {
    result.warnings.push_back(model::Text("these were left out, as their joints have no pair: ",
                                          model::ListNames(std::move(dropped))));
  }
  return absl::OkStatus();
}

void WarnOfMissingLimbs(const JointPairs& pairs, std::vector<std::string>& warnings) {
  std::vector<int> joints = {pairs.source.hips, pairs.source.head};
  for (const Limbs& limbs : pairs.source.sides)
    joints.insert(joints.end(),
                  {limbs.upper_arm, limbs.forearm, limbs.thigh, limbs.shin, limbs.foot});
  std::vector<std::string> missing;
  for (const int joint : joints) {
    if (joint >= 0 && pairs.target_of[joint] < 0) missing.push_back(pairs.source.parts[joint]);
  }
  if (missing.empty()) return;
  warnings.push_back(model::Text("no joint of the target plays ",
                                 model::ListNames(std::move(missing)),
                                 "; give pairs, or set its body parts"));
}

absl::Status Write(const Motion& source, Motion& made, Destination& destination) {
  made.slot = source.slot;
  made.closed = source.closed;
  made.loops = source.loops;
  // So that a loop is known to travel by it, or by a root above it.
  for (int joint = CarrierOf(made), carrier = joint; joint >= 0;
       joint = made.hierarchy().parents[joint]) {
    if (joint == carrier || made.poses.front()[joint].location != made.poses.back()[joint].location)
      made.animated[joint].location.fill(true);
  }
  Motion rest = Motion::AtRest(made.body, made.frames, made.frames_per_second);
  rest.animated = made.animated;
  return WriteMotion(rest, made, destination);
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::Retarget& tool) {
  ASSIGN_OR_RETURN(const MotionSource source, OpenFigure(snapshot, tool.scope(), kAsItShows));
  RETURN_IF_ERROR(CheckHoldsPoses(*source.animation()));
  v1::Reference reference = tool.skeleton();
  if (reference.data_block().empty()) return InvalidValue("name the skeleton to retarget onto");
  RETURN_IF_ERROR(
      edit::ResolveReference(snapshot, v1::DATA_BLOCK_TYPE_SKELETON, reference).status());
  RETURN_IF_ERROR(edit::ResolveSource(snapshot, reference).status());
  ASSIGN_OR_RETURN(const eval::Skeleton skeleton, eval::Skeleton::Load(snapshot, reference));
  const auto target = std::make_shared<const Body>(Body::Of(skeleton));
  const std::string name = model::Text(source.animation()->name(), " on ", skeleton.block->name());
  ASSIGN_OR_RETURN(Destination destination,
                   Destination::Open(source, {.animation_name = name, .skeleton = reference}));

  ASSIGN_OR_RETURN(Motion motion, source.Read(*source.slots().front()));
  RETURN_IF_ERROR(PlaceInStage(source, motion));
  const Body& body = *motion.body;
  RETURN_IF_ERROR(body.NeedSkeleton("retargeting"));
  RETURN_IF_ERROR(CheckMotionSize(*target, motion.size()));
  ASSIGN_OR_RETURN(const auto pairs,
                   JointPairs::Of(body, *target, tool.pairs(), tool.only_pairs()));
  Plan& plan = destination.plan();
  *plan.result.mutable_joint_map() = pairs.ToMessage(body, *target);
  if (plan.result.joint_map().pairs().empty()) {
    return Unsolvable("no joint of ", Describe(*body.skeleton.block), " pairs with one of ",
                      Describe(*skeleton.block), "; give pairs, or set their body parts");
  }
  ASSIGN_OR_RETURN(const TransferOptions options, OptionsOf(tool, source, body, *target));
  ASSIGN_OR_RETURN(Transferred made, Transfer(motion, target, pairs, options));
  RETURN_IF_ERROR(CopyProperties(motion, pairs, made));
  WarnOfMissingLimbs(pairs, made.warnings);
  plan.warnings = std::move(made.warnings);
  Measure(plan, "travel_scale", made.travel_scale);
  if (made.limb_direction) *plan.result.add_measurements() = *made.limb_direction;
  for (v1::Edit& edit : plan.edits) {
    if (!edit.has_create_event()) continue;
    v1::Event& event = *edit.mutable_create_event()->mutable_event();
    if (const auto* joint = PairedName(event.payload(), body, *target, pairs))
      event.set_payload(*joint);
  }
  RETURN_IF_ERROR(Write(motion, made.motion, destination));
  return std::move(destination).Finish();
}

}  // namespace pegbar::tools
