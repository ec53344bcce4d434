#include <algorithm>
#include <cmath>
#include <numbers>

#include "server/model/cancellation.h"
#include "server/solve/rotation.h"
#include "server/solve/spring_chain.h"
#include "server/tools/motion/local_change.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"
#include "server/tools/physics/environment.h"
#include "server/tools/planners.h"
#include "server/tools/rig/overrule.h"
#include "server/tools/rounded.h"

namespace pegbar::tools {
namespace {

using Eigen::Quaterniond;
using Eigen::Vector3d;
using model::InvalidValue;
using Places = solve::SpringChain::Places;

constexpr size_t kMostBones = 4096;
constexpr double kFadeSeconds = 0.25;

// The joints that swing, parents first: those that have a length and that may turn.
struct Bones {
  std::vector<int> joints;
  std::vector<int> parents;  // Among these, or -1.
  std::vector<Vector3d> tips;
};

absl::StatusOr<Bones> BonesOf(const v1::FollowThrough& tool, const Motion& motion) {
  const Body& body = *motion.body;
  RETURN_IF_ERROR(body.NeedSkeleton("follow-through"));
  if (tool.joints().empty() || std::ranges::count(tool.joints(), "") > 0)
    return InvalidValue("name the first joint of each chain");
  std::vector<bool> follows(body.size());
  for (const std::string& name : tool.joints()) {
    ASSIGN_OR_RETURN(const int joint, body.Find(name));
    follows[joint] = true;
  }
  const std::vector<bool> named = follows;
  Bones bones;
  std::vector<int> bone_above(body.size(), -1);  // Or at it.
  size_t count = 0;
  for (int joint = 1; joint < body.size(); ++joint) {
    const int parent = body.hierarchy.parents[joint];
    follows[joint] = follows[joint] || follows[parent];
    bone_above[joint] = bone_above[parent];
    if (!follows[joint]) continue;
    if (++count > kMostBones)
      return model::LimitExceeded("at most ", kMostBones, " joints follow through at once");
    const Vector3d tip = body.hierarchy.TipOf(joint);
    if (tip.isZero(0) || !motion.chosen[joint].rotation) continue;
    bone_above[joint] = static_cast<int>(bones.joints.size());
    bones.joints.push_back(joint);
    bones.parents.push_back(bone_above[parent]);
    bones.tips.push_back(tip);
  }
  for (int joint = 1; joint < body.size(); ++joint) {
    const auto hangs = [&](int bone) { return body.hierarchy.IsWithin(bone, joint); };
    if (named[joint] && std::ranges::none_of(bones.joints, hangs)) {
      return InvalidValue("nothing can swing from ", body.Describe(joint),
                          ", as no bone there both has a length and is among the chosen channels");
    }
  }
  return bones;
}

absl::StatusOr<solve::SpringSettings> SettingsOf(const v1::FollowThrough& tool, const Body& body,
                                                 Plan& plan) {
  const double frequency = tool.frequency() == 0 ? 2 : tool.frequency();
  const double damping = tool.has_damping() ? tool.damping() : 0.3;
  RETURN_IF_ERROR(CheckWithin(frequency, 0.01, 1e6, "the frequency"));
  RETURN_IF_ERROR(CheckWithin(damping, 0, 1e3, "the damping"));
  RETURN_IF_ERROR(CheckWithin(tool.radius(), 0, 1e12, "the radius"));
  ASSIGN_OR_RETURN(const Environment world, ReadEnvironment(tool.environment(), body, plan));
  if (tool.radius() > 0 && !world.floor) return InvalidValue("a radius needs a floor");
  solve::SpringSettings settings{2 * std::numbers::pi * frequency, damping, world.gravity,
                                 world.up};
  if (world.floor) settings.floor = *world.floor + tool.radius();
  return settings;
}

// A clip that ends as it begins is no cycle if it starts from standing and goes somewhere else.
bool IsCycle(const Motion& motion, std::span<const Places> places) {
  if (motion.loops || !motion.closed) return motion.loops;
  const Vector3d& start = places.front()[0].start;
  const double least = 1e-4 * motion.body->Span(motion.poses[0]);
  const bool stands = (places[1][0].start - start).norm() < least ||
                      (places.back()[0].start - places[places.size() - 2][0].start).norm() < least;
  return !stands || (places.back()[0].start - start).norm() < least;
}

class Follower {
 public:
  Follower(Bones bones, solve::SpringSettings settings, const Motion& motion)
      : bones_(std::move(bones)), settings_(std::move(settings)), old_(motion) {
    places_.reserve(motion.poses.size());
    for (const solve::Pose& pose : motion.poses) {
      const std::vector<Eigen::Affine3d> world = motion.hierarchy().World(pose);
      Places& places = places_.emplace_back();
      for (size_t i = 0; i < bones_.joints.size(); ++i) {
        const Eigen::Affine3d& matrix = world[bones_.joints[i]];
        places.push_back({matrix.translation(), matrix * bones_.tips[i]});
      }
    }
  }

  absl::Status Run(Joins joins, Motion& motion) const {
    solve::SpringChain chain(bones_.parents, places_[0], settings_);
    if (!joins.start) chain.Settle();
    chain.Launch(places_[1], StepTo(1));
    const bool is_cycle = IsCycle(old_, places_);
    if (is_cycle) RETURN_IF_ERROR(RunIn(chain));
    const int last = motion.size() - 1;
    for (int i = 0; i <= last; ++i) {
      RETURN_IF_ERROR(model::ReportProgress("following through", i, motion.size()));
      if (i > 0) chain.Advance(places_[i], StepTo(i));
      Show(chain, motion.poses[i]);
    }
    if (is_cycle) Close(motion);
    if (joins.end) FadeOut(motion);
    return absl::OkStatus();
  }

  // The furthest that a bone's end is from its animation.
  void MeasureSwing(const Motion& motion, Plan& plan) const {
    v1::Measurement& swing = Measure(plan, "swing", 0, "units");
    for (int i = 0; i < motion.size(); ++i) {
      const std::vector<Eigen::Affine3d> world = motion.hierarchy().World(motion.poses[i]);
      for (size_t b = 0; b < bones_.joints.size(); ++b) {
        const double away = (world[bones_.joints[b]] * bones_.tips[b] - places_[i][b].end).norm();
        if (away <= swing.value()) continue;
        swing.set_value(away);
        swing.set_frame(motion.frames[i]);
        swing.set_joint(motion.body->names[bones_.joints[b]]);
      }
    }
  }

  // As when a chain starts there, or fades back to an animation that goes there.
  void WarnIfBeneathFloor(const Motion& motion, Plan& plan) const {
    if (!settings_.floor) return;
    double deepest = 1e-3 * motion.body->Span(motion.poses[0]);
    std::string warning;
    for (int i = 0; i < motion.size(); ++i) {
      const std::vector<Eigen::Affine3d> world = motion.hierarchy().World(motion.poses[i]);
      for (const Placed& end : Ends()) {
        const double depth = *settings_.floor - (world[end.joint] * *end.point).dot(settings_.up);
        if (depth <= deepest) continue;
        deepest = depth;
        warning = model::Text("the end of ", motion.body->Describe(end.joint), " stays ",
                              Rounded(depth), " units into the floor at frame ", motion.frames[i],
                              "; start the chain higher up, or lower the floor");
      }
    }
    if (!warning.empty()) plan.warnings.push_back(warning);
  }

  std::vector<Placed> Ends() const {
    std::vector<Placed> ends(bones_.joints.size());
    for (size_t b = 0; b < ends.size(); ++b) ends[b] = {bones_.joints[b], bones_.tips[b]};
    return ends;
  }

 private:
  double StepTo(int sample) const { return old_.SecondsAt(sample) - old_.SecondsAt(sample - 1); }
  double Seconds() const { return old_.SecondsAt(old_.size() - 1); }

  // Repeats a cycle until the way in which it started is forgotten.
  absl::Status RunIn(solve::SpringChain& chain) const {
    const double decay = settings_.rate * std::min(settings_.damping, 1 / (2 * settings_.damping));
    const int cycles = static_cast<int>(std::clamp(std::ceil(10 / (decay * Seconds())), 1.0, 16.0));
    const auto facing = [&](const solve::Pose& pose) {
      return solve::RotationOf(old_.hierarchy().WorldOf(pose, bones_.joints[0]));
    };
    const Quaterniond back = facing(old_.poses.front()) * facing(old_.poses.back()).conjugate();
    for (int cycle = 0; cycle < cycles; ++cycle) {
      for (int i = 1; i < old_.size(); ++i) {
        RETURN_IF_ERROR(model::CheckCancelled());
        chain.Advance(places_[i], StepTo(i));
      }
      chain.Carry(places_[0], back);
    }
    return absl::OkStatus();
  }

  void Show(const solve::SpringChain& chain, solve::Pose& pose) const {
    for (int i = 0; i < std::ssize(bones_.joints); ++i) {
      Quaterniond turn = chain.TurnOf(i);
      if (bones_.parents[i] >= 0) turn *= chain.TurnOf(bones_.parents[i]).conjugate();
      old_.hierarchy().TurnBy(pose, bones_.joints[i], turn);
    }
  }

  // Spreads what is left of the seam over the cycle.
  void Close(Motion& motion) const {
    for (const int joint : bones_.joints) {
      const auto change = [&](int i) {
        return old_.poses[i][joint].rotation.conjugate() * motion.poses[i][joint].rotation;
      };
      const Quaterniond seam = change(old_.size() - 1).conjugate() * change(0);
      for (int i = 0; i < motion.size(); ++i)
        motion.poses[i][joint].rotation *= solve::Power(seam, motion.SecondsAt(i) / Seconds());
    }
  }

  void FadeOut(Motion& motion) const {
    const double length = std::min(kFadeSeconds, Seconds() / 2);
    for (int i = 0; i < motion.size(); ++i) {
      const double share = SmoothStep((Seconds() - motion.SecondsAt(i)) / length);
      if (share == 1) continue;
      for (const int joint : bones_.joints)
        motion.poses[i][joint] = solve::Mix(old_.poses[i][joint], motion.poses[i][joint], share);
    }
  }

  const Bones bones_;
  const solve::SpringSettings settings_;
  const Motion old_;
  std::vector<Places> places_;  // For each sample.
};

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::FollowThrough& tool) {
  const auto follow = [&](Motion& motion, Plan& plan) -> absl::Status {
    ASSIGN_OR_RETURN(Bones bones, BonesOf(tool, motion));
    ASSIGN_OR_RETURN(solve::SpringSettings settings, SettingsOf(tool, *motion.body, plan));
    ASSIGN_OR_RETURN(const Joins joins, JoinsOf(snapshot, tool.scope(), motion));
    const Follower follower(std::move(bones), std::move(settings), motion);
    RETURN_IF_ERROR(follower.Run(joins, motion));
    follower.MeasureSwing(motion, plan);
    follower.WarnIfBeneathFloor(motion, plan);
    return NoteIfRigOverrules(snapshot, tool.scope(), motion, follower.Ends(), 0, motion.size() - 1,
                              plan);
  };
  return ChangeMotion(snapshot, tool.scope(), "Follow-through", {.one_slot = true}, follow);
}

}  // namespace pegbar::tools
