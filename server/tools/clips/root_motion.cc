#include <algorithm>

#include "server/model/cancellation.h"
#include "server/model/timing.h"
#include "server/solve/filter.h"
#include "server/tools/clips/travel_handover.h"
#include "server/tools/clips/upright.h"
#include "server/tools/motion/anatomy.h"
#include "server/tools/motion/floor_frame.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"
#include "server/tools/planners.h"
#include "server/tools/rig/overrule.h"

// ExtractRootMotion and RestoreRootMotion.

namespace pegbar::tools {
namespace {

// A root, and the joint beneath it whose travel it is to hold.
struct Pair {
  int root;
  int joint;
};

absl::StatusOr<Pair> FindPair(const Motion& motion, const std::string& root,
                              const std::string& joint) {
  const Body& body = *motion.body;
  RETURN_IF_ERROR(body.NeedSkeleton("root motion"));
  Pair pair{};
  ASSIGN_OR_RETURN(pair.root, body.Find(root));
  ASSIGN_OR_RETURN(pair.joint, joint.empty() ? CarrierOf(motion) : body.Find(joint));
  if (pair.joint != pair.root && body.hierarchy.IsWithin(pair.joint, pair.root)) return pair;
  return model::InvalidValue(body.Describe(pair.joint), " does not hang from ",
                             body.Describe(pair.root),
                             "; name a root above it, or none for the slot's own transform");
}

// The joint, and what branches off on the way down to it. The joints on that way go with the root.
std::vector<int> HeldJoints(const solve::Hierarchy& hierarchy, Pair pair) {
  std::vector<int> held;
  for (const int each : hierarchy.Subtree(pair.root)) {
    const auto is_on_way = [&](int i) {
      return i != pair.joint && hierarchy.IsWithin(pair.joint, i);
    };
    if (!is_on_way(each) && is_on_way(hierarchy.parents[each])) held.push_back(each);
  }
  return held;
}

// Changes the root on each sample, and keeps what hangs from it where it is.
absl::Status MoveRoot(Pair pair, absl::FunctionRef<void(int sample, solve::Pose&)> change,
                      Motion& motion) {
  const solve::Hierarchy& hierarchy = motion.hierarchy();
  const std::vector<int> held = HeldJoints(hierarchy, pair);
  for (const int joint : hierarchy.Subtree(pair.root)) {
    if (joint != pair.root && !std::ranges::binary_search(held, joint)) continue;
    const Parts& chosen = motion.chosen[joint];
    if (chosen.rotation && chosen.location == std::array{true, true, true}) continue;
    return model::InvalidValue("the chosen channels must take in the location and rotation of ",
                               motion.body->Describe(joint));
  }
  for (int i = 0; i < motion.size(); ++i) {
    RETURN_IF_ERROR(model::ReportProgress("moving the root", i, motion.size()));
    solve::Pose& pose = motion.poses[i];
    const std::vector<Eigen::Affine3d> world = hierarchy.World(pose);
    change(i, pose);
    for (const int joint : held) {
      hierarchy.MoveTo(pose, joint, world[joint].translation());
      hierarchy.TurnTo(pose, joint, solve::RotationOf(world[joint]));
      if (hierarchy.WorldOf(pose, joint).linear().isApprox(world[joint].linear(), 1e-4)) continue;
      return Unsolvable(motion.body->Describe(joint), " cannot stay as it is at frame ",
                        motion.frames[i],
                        ", as a scale above it is uneven; leave the heading with it");
    }
  }
  return absl::OkStatus();
}

// [sample, (x, y, z, heading)]. The position is the joint's own, with its height.
Eigen::MatrixXd PathOf(const Motion& motion, int joint, double cutoff) {
  const std::vector<FloorFrame> floor = FloorFramesOf(motion, joint);
  const std::vector<Eigen::Vector3d> trail = motion.TrailOf(joint);
  Eigen::MatrixXd path(motion.size(), 4);
  for (int i = 0; i < motion.size(); ++i) path.row(i) << trail[i].transpose(), floor[i].heading;
  if (cutoff == 0) return path;
  return solve::LowPass(path, cutoff / motion.frames_per_second,
                        motion.closed ? solve::Ends::kClosed : solve::Ends::kOpen);
}

absl::Status Move(const v1::ExtractRootMotion& tool, Pair pair, Motion& motion, Plan& plan) {
  RETURN_IF_ERROR(CheckWithin(tool.cutoff(), 0, 1e6, "the cutoff"));
  RETURN_IF_ERROR(CheckUpright(motion));
  const Body& body = *motion.body;
  const Eigen::MatrixXd path = PathOf(motion, pair.joint, tool.cutoff());
  const auto position_at = [&](int i) -> Eigen::Vector3d { return path.row(i).head<3>(); };
  const auto height_of = [&](const solve::Pose& pose) {
    return body.hierarchy.WorldOf(pose, pair.root).translation().dot(body.up);
  };
  const double clearance = position_at(0).dot(body.up) - height_of(motion.poses[0]);
  const auto follow = [&](int i, solve::Pose& pose) {
    const FloorFrame now = FloorFrameOf(body, pose, pair.root);
    FloorFrame wanted{position_at(i), tool.without_heading() ? now.heading : path(i, 3)};
    wanted.position -=
        body.up * (tool.with_height() ? clearance + height_of(pose) : wanted.position.dot(body.up));
    Carry(body, wanted.Matrix(body.up) * now.Matrix(body.up).inverse(), pair.root, pose);
  };
  RETURN_IF_ERROR(MoveRoot(pair, follow, motion));
  motion.animated[pair.root].location.fill(true);
  const std::vector<FloorFrame> root = FloorFramesOf(motion, pair.root);
  Measure(plan, "travel", (root.back().position - root.front().position).norm(), "units")
      .set_joint(body.names[pair.joint]);
  Measure(plan, "turn", model::Snap(root.back().heading - root.front().heading), "radians");
  return absl::OkStatus();
}

absl::Status Move(const v1::RestoreRootMotion&, Pair pair, Motion& motion, Plan&) {
  const solve::Transform& rest = motion.hierarchy().rest[pair.root];
  const auto stay = [&](int, solve::Pose& pose) {
    pose[pair.root].location = rest.location;
    pose[pair.root].rotation = rest.rotation;
  };
  motion.animated[pair.joint].location.fill(true);
  return MoveRoot(pair, stay, motion);
}

// Travel may repeat by its curves while something else plays once.
bool HasCyclingLocation(const model::DataBlock& animation) {
  return std::ranges::any_of(animation.Scan(model::kChannelPrefix), [](const auto& record) {
    return record->path.role == model::Role::kLocation &&
           std::ranges::any_of(record->channel().modifiers(), &v1::CurveModifier::has_cycles);
  });
}

// `traveller` is the one of the pair that has the travel afterwards.
template <typename Tool>
Planned PlanMove(const model::Snapshot& snapshot, const Tool& tool, const std::string& layer_name,
                 int Pair::* traveller) {
  Pair pair{};
  bool loops = false;
  const auto change = [&](Motion& motion, Plan& report) -> absl::Status {
    ASSIGN_OR_RETURN(pair, FindPair(motion, tool.root(), tool.joint()));
    loops = motion.loops;
    RETURN_IF_ERROR(Move(tool, pair, motion, report));
    return WarnIfRigIsLeftBehind(snapshot, tool.scope(), motion, report);
  };
  ASSIGN_OR_RETURN(Plan plan,
                   ChangeMotion(snapshot, tool.scope(), layer_name, {.one_slot = true}, change));
  if (!tool.scope().overwrite()) return plan;
  ASSIGN_OR_RETURN(const MotionSource source,
                   MotionSource::Open(snapshot, tool.scope(), {.one_slot = true}));
  if (loops || (source.is_whole() && HasCyclingLocation(*source.animation())))
    RETURN_IF_ERROR(HandOverTravel(source, pair.joint, pair.*traveller, plan.edits));
  return plan;
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::ExtractRootMotion& tool) {
  return PlanMove(snapshot, tool, "Root motion", &Pair::root);
}

Planned MakePlan(const model::Snapshot& snapshot, const v1::RestoreRootMotion& tool) {
  return PlanMove(snapshot, tool, "Restored root", &Pair::joint);
}

}  // namespace pegbar::tools
