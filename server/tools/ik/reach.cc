#include <algorithm>

#include "server/model/limits.h"
#include "server/solve/point_spline.h"
#include "server/solve/rotation.h"
#include "server/tools/ik/chain_solver.h"
#include "server/tools/ik/points.h"
#include "server/tools/motion/local_change.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"
#include "server/tools/planners.h"
#include "server/tools/rig/overrule.h"

namespace pegbar::tools {
namespace {

using Eigen::Quaterniond;
using Eigen::Vector3d;
using model::InvalidValue;

constexpr int kMostEffectors = 16;

absl::StatusOr<std::vector<Vector3d>> TargetsOf(const v1::Effector& given, const Motion& motion,
                                                bool on_one_frame) {
  ASSIGN_OR_RETURN(const std::vector<Vector3d> points, PointsFrom(given.target(), "the target"));
  const std::vector<double> times(given.target_frames().begin(), given.target_frames().end());
  if (on_one_frame && (points.size() > 1 || !times.empty()))
    return InvalidValue("a path of targets is followed over the range; give no frame");
  if (times.empty()) {
    if (points.empty()) return std::vector<Eigen::Vector3d>();
    std::vector<double> shares(motion.size());
    for (int i = 1; i < motion.size(); ++i)
      shares[i] = motion.SecondsAt(i) / motion.SecondsAt(motion.size() - 1);
    return solve::PointSpline::AtEvenSpeed(points, shares);
  }
  if (times.size() != points.size())
    return InvalidValue("the target has ", points.size(), " points, but ", times.size(), " frames");
  for (size_t i = 0; i < times.size(); ++i) {
    RETURN_IF_ERROR(CheckWithin(times[i], -model::kMaxFrame, model::kMaxFrame, "a target's frame"));
    if (i > 0 && times[i] < times[i - 1] + 1e-6)
      return InvalidValue("the target's frames must rise, but ", times[i], " follows ",
                          times[i - 1]);
  }
  const solve::PointSpline spline(points, times);
  std::vector<Vector3d> targets;
  targets.reserve(motion.frames.size());
  for (const double frame : motion.frames) targets.push_back(spline.At(frame));
  return targets;
}

absl::Status ReadRotations(const v1::Effector& given, const Motion& motion, Effector& effector) {
  ASSIGN_OR_RETURN(const auto rotation, OptionalRotationFrom(given.rotation(), "the rotation"));
  if (rotation && given.keep_rotation())
    return InvalidValue("give a rotation or keep the old one, not both");
  if (rotation) effector.rotations.assign(motion.size(), *rotation);
  if (!given.keep_rotation()) return absl::OkStatus();
  for (const solve::Pose& pose : motion.poses)
    effector.rotations.push_back(
        solve::RotationOf(motion.hierarchy().WorldOf(pose, effector.joint)));
  return absl::OkStatus();
}

absl::StatusOr<Effector> ReadEffector(const v1::Effector& given, const Motion& motion,
                                      bool on_one_frame) {
  const Body& body = *motion.body;
  if (given.joint().empty()) return InvalidValue("name the joint that is to reach");
  Effector effector{.weight = given.has_weight() ? given.weight() : 1};
  RETURN_IF_ERROR(CheckWithin(effector.weight, 0, 1e6, "an effector's weight"));
  ASSIGN_OR_RETURN(effector.joint, body.Find(given.joint()));
  const std::string name = body.Describe(effector.joint);
  ASSIGN_OR_RETURN(effector.targets, TargetsOf(given, motion, on_one_frame));
  RETURN_IF_ERROR(ReadRotations(given, motion, effector));
  if (effector.targets.empty() && effector.rotations.empty())
    return InvalidValue("give ", name, " a target or a rotation");
  if (given.tip()) {
    effector.point = body.hierarchy.TipOf(effector.joint);
    if (effector.point.isZero(0))
      return InvalidValue("the bone of ", name, " has no length, and so no tip");
  }
  if (given.has_chain() && given.chain() < 1) {
    return InvalidValue("the chain of ", name, " is ", given.chain(),
                        "; it must be at least 1, or be left out");
  }
  const int most = CountAncestors(body, effector.joint) + (given.tip() ? 1 : 0);
  const int usual = std::clamp(most, effector.targets.empty() ? 0 : 1, 2);
  ASSIGN_OR_RETURN(effector.chain, ChainOf(motion, effector.joint,
                                           given.has_chain() ? given.chain() : usual, given.tip()));
  ASSIGN_OR_RETURN(effector.pole, OptionalVectorFrom(given.pole(), "the pole"));
  if (effector.pole && (effector.chain.size() < 2 || effector.targets.empty()))
    return InvalidValue("the pole of ", name, " needs a target, and a chain of at least 2");
  return effector;
}

// Those with a weight.
absl::StatusOr<std::vector<Effector>> ReadEffectors(const v1::Reach& tool, const Motion& motion) {
  RETURN_IF_ERROR(motion.body->NeedSkeleton("reaching"));
  if (tool.effectors_size() > kMostEffectors)
    return model::LimitExceeded("at most ", kMostEffectors, " effectors reach together");
  std::vector<Effector> effectors;
  for (const v1::Effector& given : tool.effectors()) {
    ASSIGN_OR_RETURN(Effector effector, ReadEffector(given, motion, tool.has_frame()));
    if (effector.weight > 0) effectors.push_back(std::move(effector));
  }
  if (effectors.empty()) return InvalidValue("give at least one effector with a weight above 0");
  return effectors;
}

// The neighbours get a share of each joint's turn, so the way there is an arc and cannot jump.
void Spread(const solve::Pose& old, int sample, std::span<const double> weights,
            const Limits& limits, Motion& motion) {
  for (int joint = 0; joint < motion.body->size(); ++joint) {
    const Quaterniond solved = motion.poses[sample][joint].rotation;
    if (solved.coeffs() == old[joint].rotation.coeffs()) continue;
    const Quaterniond turn = solved * old[joint].rotation.conjugate();
    const Quaterniond& rest = motion.hierarchy().rest[joint].rotation;
    const auto limit = limits.find(joint);
    const auto excess = [&](const Quaterniond& rotation) {
      return rest * limit->second.Clamp(rest.conjugate() * rotation) * rotation.conjugate();
    };
    for (int i = 0; i < motion.size(); ++i) {
      if (i == sample || weights[i] == 0) continue;
      Quaterniond& rotation = motion.poses[i][joint].rotation;
      const Quaterniond before = rotation;
      rotation = solve::Power(turn, weights[i]) * before;
      if (limit == limits.end()) continue;
      // Where the old motion breaks the limit, that fades out as the change fades in.
      rotation = solve::Power(excess(before), weights[i] - 1) * excess(rotation) * rotation;
    }
  }
}

std::vector<Placed> PlacedBy(std::span<const Effector> effectors) {
  std::vector<Placed> placed;
  for (const Effector& effector : effectors) {
    placed.push_back({effector.joint, effector.point, !effector.rotations.empty()});
    if (effector.targets.empty()) placed.back().point.reset();
  }
  return placed;
}

absl::Status ReachOnFrame(const model::Snapshot& snapshot, const v1::Reach& tool,
                          std::span<const double> weights, Motion& motion, Plan& plan) {
  ASSIGN_OR_RETURN(const std::vector<Effector> effectors, ReadEffectors(tool, motion));
  ASSIGN_OR_RETURN(const Limits limits, ReadLimits(tool.limits(), motion));
  const int sample = motion.NearestSample(tool.frame());
  const solve::Pose old = motion.poses[sample];
  RETURN_IF_ERROR(SolveChains(effectors, limits, sample, sample, motion, plan));
  Spread(old, sample, weights, limits, motion);
  return NoteIfRigOverrules(snapshot, tool.scope(), motion, PlacedBy(effectors), sample, sample,
                            plan);
}

absl::Status ReachOverRange(const model::Snapshot& snapshot, const v1::Reach& tool, Motion& motion,
                            Plan& plan) {
  if (tool.falloff().has_before() || tool.falloff().has_after())
    return InvalidValue("a falloff needs a frame to fade out from");
  ASSIGN_OR_RETURN(const std::vector<Effector> effectors, ReadEffectors(tool, motion));
  ASSIGN_OR_RETURN(const Limits limits, ReadLimits(tool.limits(), motion));
  const int last = motion.size() - 1;
  RETURN_IF_ERROR(SolveChains(effectors, limits, 0, last, motion, plan));
  return NoteIfRigOverrules(snapshot, tool.scope(), motion, PlacedBy(effectors), 0, last, plan);
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::Reach& tool) {
  if (!tool.has_frame()) {
    return ChangeMotion(
        snapshot, tool.scope(), "Reach", {.one_slot = true},
        [&](Motion& motion, Plan& plan) { return ReachOverRange(snapshot, tool, motion, plan); });
  }
  return ChangeAround(snapshot, tool.scope(), "Reach", tool.frame(), tool.falloff(),
                      [&](Motion& motion, std::span<const double> weights, Plan& plan) {
                        return ReachOnFrame(snapshot, tool, weights, motion, plan);
                      });
}

}  // namespace pegbar::tools
