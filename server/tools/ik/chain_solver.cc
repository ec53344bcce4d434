#include "server/tools/ik/chain_solver.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>

#include "server/model/cancellation.h"
#include "server/solve/rotation.h"
#include "server/solve/two_bone.h"
#include "server/tools/motion/settings.h"

namespace pegbar::tools {
namespace {

using Eigen::Quaterniond;
using Eigen::Vector3d;
using model::InvalidValue;
using solve::Pose;

constexpr int kMostJoints = 128;
// The nearest solution can jump, as when a target passes behind a limb. A chain then drifts over to
// it at this many radians a second.
constexpr double kFastestDrift = 4;

Vector3d PlaceOf(const solve::Hierarchy& hierarchy, const Pose& pose, const Effector& effector) {
  return hierarchy.WorldOf(pose, effector.joint) * effector.point;
}

// From the top of its chain, or of the joint's own bone if it has none.
double LengthOf(const solve::Hierarchy& hierarchy, const Pose& pose, const Effector& effector) {
  double length = 0;
  Vector3d end = PlaceOf(hierarchy, pose, effector);
  for (const int joint : std::views::reverse(effector.chain)) {
    const Vector3d start = hierarchy.WorldOf(pose, joint).translation();
    length += (end - start).norm();
    end = start;
  }
  return length;
}

// A chain as if it bent only in its middle.
solve::TwoBoneChain HalvesOf(const Effector& effector) {
  return {effector.chain[0], effector.chain[effector.chain.size() / 2], effector.joint,
          effector.point};
}

// Effectors that are solved together.
class Group {
 public:
  Group(std::span<const Effector> effectors, const Limits& limits, const Motion& motion)
      : effectors_(effectors), limits_(limits), motion_(motion), hierarchy_(motion.hierarchy()) {
    problem_.tolerance = kIkTolerance;
    for (const Effector& effector : effectors) {
      for (const int joint : effector.chain) Free(joint, 1);
    }
    // Such a joint can take its rotation afterwards, and the chain need only mind the position.
    const Effector& first = effectors[0];
    turns_last_ = effectors.size() == 1 && !first.rotations.empty() && first.point.isZero(0) &&
                  motion.chosen[first.joint].rotation && !limits.contains(first.joint);
    for (const Effector& effector : effectors) {
      if (!turns_last_ && !effector.rotations.empty() && motion.chosen[effector.joint].rotation)
        Free(effector.joint, 0.05);
    }
    is_free_chain_ = effectors.size() == 1 && !first.targets.empty() &&
                     (turns_last_ || first.rotations.empty()) &&
                     std::ranges::none_of(problem_.joints, [](const solve::IkJoint& joint) {
                       return joint.limit.has_value();
                     });
    if (!is_free_chain_ || first.chain.size() != 2) return;
    limb_ = HalvesOf(first);
    Vector3d bend = Vector3d::Zero();
    for (const Pose& pose : motion.poses) bend += solve::BendOf(hierarchy_, *limb_, pose);
    NoteBend(bend / motion.size());
  }

  int joint_count() const { return static_cast<int>(problem_.joints.size()); }

  void Solve(int sample, Pose& pose, Misses& misses) {
    const Pose old = pose;
    int iterations = 0;
    if (limb_) {
      SolveLimb(sample, pose);
    } else {
      iterations = SolveAny(sample, pose);
    }
    if (turns_last_) hierarchy_.TurnTo(pose, effectors_[0].joint, effectors_[0].rotations[sample]);
    corrections_.clear();
    for (const solve::IkJoint& each : problem_.joints)
      corrections_.push_back(pose[each.joint].rotation * old[each.joint].rotation.conjugate());
    for (const Effector& effector : effectors_) {
      const Eigen::Affine3d world = hierarchy_.WorldOf(pose, effector.joint);
      solve::IkError error;
      if (!effector.targets.empty())
        error.distance = (world * effector.point - effector.targets[sample]).norm();
      if (!effector.rotations.empty())
        error.angle = solve::RotationOf(world).angularDistance(effector.rotations[sample]);
      misses.Note(effector.joint, motion_.frames[sample], error,
                  LengthOf(hierarchy_, pose, effector), iterations);
    }
  }

 private:
  void Free(int joint, double stiffness) {
    if (std::ranges::count(problem_.joints, joint, &solve::IkJoint::joint) > 0) return;
    problem_.joints.push_back({.joint = joint, .stiffness = stiffness});
    if (const auto limit = limits_.find(joint); limit != limits_.end())
      problem_.joints.back().limit = limit->second;
  }

  // A straight limb bends as it does elsewhere in the motion, or else as it first did.
  void NoteBend(const Vector3d& bend) {
    if (!limb_->hinge && bend.norm() > 1e-3) limb_->hinge = bend.normalized();
  }

  // With the change that the sample before had.
  Pose Corrected(Pose pose) const {
    for (size_t i = 0; i < corrections_.size(); ++i) {
      Quaterniond& rotation = pose[problem_.joints[i].joint].rotation;
      rotation = (corrections_[i] * rotation).normalized();
    }
    return pose;
  }

  void SolveLimb(int sample, Pose& pose) {
    const Effector& effector = effectors_[0];
    const Vector3d& target = effector.targets[sample];
    Pose steady = Corrected(pose);
    solve::SolveTwoBone(hierarchy_, *limb_, target, effector.pole, pose);
    NoteBend(solve::BendOf(hierarchy_, *limb_, pose));
    if (effector.pole || corrections_.empty()) return;
    solve::SolveTwoBone(hierarchy_, *limb_, target, std::nullopt, steady);
    const Eigen::Affine3d upper = hierarchy_.WorldOf(pose, limb_->upper);
    const Vector3d axis = (target - upper.translation()).normalized();
    const double twist =
        solve::HeadingOf(solve::RotationOf(hierarchy_.WorldOf(steady, limb_->upper)) *
                             solve::RotationOf(upper).conjugate(),
                         axis);
    const double most = kFastestDrift / motion_.frames_per_second;
    if (std::abs(twist) <= most) return;
    hierarchy_.TurnBy(pose, limb_->upper,
                      solve::FromRotationVector((twist - std::copysign(most, twist)) * axis));
    solve::SolveTwoBone(hierarchy_, *limb_, target, std::nullopt, pose);
  }

  // Aims the chain, with a little bend towards its pole, so that the nearest solution bends so.
  void LeanToPole(const Effector& effector, const Vector3d& target, Pose& pose) const {
    constexpr double kSlack = 0.98;
    const Vector3d root = hierarchy_.WorldOf(pose, effector.chain[0]).translation();
    const double distance = (PlaceOf(hierarchy_, pose, effector) - root).norm();
    const double wanted = std::clamp((target - root).norm(), kSlack * distance, distance);
    solve::SolveTwoBone(hierarchy_, HalvesOf(effector),
                        root + wanted * (target - root).normalized(), effector.pole, pose);
  }

  double TurnsApart(const Pose& a, const Pose& b) const {
    double sum = 0;
    for (const solve::IkJoint& each : problem_.joints)
      sum += std::pow(a[each.joint].rotation.angularDistance(b[each.joint].rotation), 2);
    return std::sqrt(sum);
  }

  // Holds a solution back to within a drift of the one that changes least from the sample before.
  void KeepSteady(const Pose& warm, bool is_met, Pose& pose) const {
    const double most = kFastestDrift / motion_.frames_per_second;
    if (TurnsApart(warm, pose) <= most) return;
    Pose steady = warm;
    const bool steady_is_met = solve::SolveIk(hierarchy_, problem_, steady).converged;
    const double apart = TurnsApart(steady, pose);
    if (apart <= most || (is_met && !steady_is_met)) return;
    for (const solve::IkJoint& each : problem_.joints)
      pose[each.joint] = solve::Mix(steady[each.joint], pose[each.joint], most / apart);
    if (!solve::SolveIk(hierarchy_, problem_, pose).converged && steady_is_met) pose = steady;
  }

  int SolveAny(int sample, Pose& pose) {
    problem_.goals.clear();
    const Pose warm = Corrected(pose);
    for (const Effector& effector : effectors_) {
      solve::IkGoal& goal = problem_.goals.emplace_back(solve::IkGoal{
          .joint = effector.joint, .point = effector.point, .weight = effector.weight});
      if (!effector.targets.empty()) goal.position = effector.targets[sample];
      if (!effector.rotations.empty() && !turns_last_) goal.rotation = effector.rotations[sample];
      if (effector.pole) LeanToPole(effector, effector.targets[sample], pose);
    }
    if (turns_last_ && effectors_[0].targets.empty()) return 0;
    const bool cold = corrections_.empty();
    const auto size = static_cast<int>(problem_.goals.size()) * std::max(joint_count(), 1);
    problem_.restarts = cold ? std::min(40, 400 / size) : 0;
    const solve::IkResult result =
        solve::SolveIk(hierarchy_, problem_, pose, cold ? nullptr : &warm);
    if (!cold) KeepSteady(warm, result.converged, pose);
    if (const Effector& only = effectors_[0]; is_free_chain_ && only.pole)
      solve::SolveTwoBone(hierarchy_, HalvesOf(only), PlaceOf(hierarchy_, pose, only), only.pole,
                          pose);
    return result.iterations;
  }

  std::span<const Effector> effectors_;
  const Limits& limits_;
  const Motion& motion_;
  const solve::Hierarchy& hierarchy_;
  solve::IkProblem problem_;
  bool turns_last_ = false;
  bool is_free_chain_ = false;               // It has one target and nothing else to mind.
  std::optional<solve::TwoBoneChain> limb_;  // If the closed form applies.
  std::vector<Quaterniond> corrections_;     // Of the problem's joints, on the sample before.
};

bool MoveEachOther(const solve::Hierarchy& hierarchy, std::span<const Effector> effectors) {
  for (const Effector& one : effectors) {
    const int top = one.chain.empty() ? one.joint : one.chain[0];
    for (const Effector& other : effectors) {
      if (&one != &other && hierarchy.IsWithin(other.joint, top)) return true;
    }
  }
  return false;
}

}  // namespace

absl::StatusOr<Limits> ReadLimits(const google::protobuf::RepeatedPtrField<v1::JointLimit>& given,
                                  const Motion& motion) {
  constexpr double kWidest = 2 * std::numbers::pi + 1e-6;
  Limits limits;
  for (const v1::JointLimit& each : given) {
    if (each.joint().empty()) return InvalidValue("name the joint of each limit");
    ASSIGN_OR_RETURN(const int joint, motion.body->Find(each.joint()));
    const std::string what = model::Text("limit of ", motion.body->Describe(joint));
    solve::IkLimit limit{.order = motion.forms[joint].order};
    ASSIGN_OR_RETURN(limit.min, VectorFrom(each.min(), "the lower " + what));
    ASSIGN_OR_RETURN(limit.max, VectorFrom(each.max(), "the upper " + what));
    if ((limit.min.array() > limit.max.array()).any())
      return InvalidValue("the lower ", what, " lies above the upper one");
    if (limit.min.minCoeff() < -kWidest || limit.max.maxCoeff() > kWidest)
      return InvalidValue("the ", what, " is beyond a whole turn; angles are in radians");
    if (!limits.emplace(joint, limit).second) return InvalidValue("the ", what, " is given twice");
  }
  return limits;
}

int CountAncestors(const Body& body, int joint) {
  int count = 0;
  for (int i = body.hierarchy.parents[joint]; i > 0; i = body.hierarchy.parents[i]) ++count;
  return count;
}

absl::StatusOr<std::vector<int>> ChainOf(const Motion& motion, int joint, int count,
                                         bool with_joint) {
  const Body& body = *motion.body;
  RETURN_IF_ERROR(CheckWithin(count, 0, kMostJoints, "the chain"));
  const int most = CountAncestors(body, joint) + (with_joint ? 1 : 0);
  if (count > most) {
    return InvalidValue("the chain of ", body.Describe(joint), " can have at most ", most,
                        most == 1 ? " joint" : " joints", ", not ", count,
                        with_joint ? "" : "; to move the tip of its own bone, ask for the tip");
  }
  std::vector<int> chain;
  int each = with_joint ? joint : body.hierarchy.parents[joint];
  for (int i = 0; i < count; ++i, each = body.hierarchy.parents[each]) {
    if (motion.chosen[each].rotation) chain.insert(chain.begin(), each);
  }
  if (chain.empty() && count > 0)
    return InvalidValue("the chosen channels take in no rotation of the chain of ",
                        body.Describe(joint));
  return chain;
}

absl::Status SolveChains(std::span<const Effector> effectors, const Limits& limits, int first,
                         int last, Motion& motion, Plan& plan) {
  std::vector<Group> groups;
  const size_t size = MoveEachOther(motion.hierarchy(), effectors) ? effectors.size() : 1;
  for (size_t i = 0; i < effectors.size(); i += size) {
    if (groups.emplace_back(effectors.subspan(i, size), limits, motion).joint_count() > kMostJoints)
      return model::LimitExceeded("at most ", kMostJoints, " joints are solved together");
  }
  Misses misses;
  for (int sample = first; sample <= last; ++sample) {
    RETURN_IF_ERROR(model::ReportProgress("solving chains", sample - first, last - first + 1));
    for (Group& group : groups) group.Solve(sample, motion.poses[sample], misses);
  }
  misses.Report(*motion.body,
                limits.empty() ? "move the target, or lengthen the chain"
                               : "move the target, lengthen the chain, or widen the limits",
                plan);
  return absl::OkStatus();
}

}  // namespace pegbar::tools
