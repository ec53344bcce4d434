#include "server/tools/clips/alignment.h"

#include <algorithm>
#include <cmath>

#include "server/solve/rotation.h"

namespace pegbar::tools {
namespace {

using Eigen::Quaterniond;
using Eigen::Vector3d;

// The sine of the least angle at which an elbow or knee shows the way it bends.
constexpr double kClearBend = 0.3;

struct Limb {
  int Limbs::* upper;
  int Limbs::* lower;
  int Limbs::* end;
  bool is_arm;
};
constexpr Limb kLimbs[] = {{&Limbs::upper_arm, &Limbs::forearm, &Limbs::hand, true},
                           {&Limbs::thigh, &Limbs::shin, &Limbs::foot, false}};

Quaterniond Swing(const Vector3d& from, const Vector3d& to) {
  return Quaterniond::FromTwoVectors(from, to);
}

// At right angles to the upper bone, the way that the lower one goes. Nothing if it is straight.
std::optional<Vector3d> BendOf(const Stance& stance, int side, const Limb& limb) {
  const Limbs& joints = stance.sides()[side];
  if (joints.*limb.end < 0) return std::nullopt;
  const Vector3d upper = stance.Direction(joints.*limb.upper, joints.*limb.lower);
  const Vector3d lower = stance.Direction(joints.*limb.lower, joints.*limb.end);
  const Vector3d across = lower - upper * upper.dot(lower);
  if (across.norm() < kClearBend) return std::nullopt;
  return across.normalized();
}

// In a T-pose, elbows bend to the front and knees to the back.
Vector3d UsualBend(const Stance& stance, int side, const Limb& limb) {
  const Limbs& joints = stance.sides()[side];
  const Eigen::Matrix3d frame = stance.BodyFrame();
  const Vector3d in_t_pose = limb.is_arm ? Vector3d(side == 0 ? 1 : -1, 0, 0) : Vector3d(0, -1, 0);
  return Swing(frame * in_t_pose, stance.Direction(joints.*limb.upper, joints.*limb.lower)) *
         (frame * Vector3d(0, 0, limb.is_arm ? 1 : -1));
}

// Adds the twist about the upper bone that makes both limbs bend the same way.
Quaterniond WithHinge(const Stance& source, const Stance& target, int side, const Limb& limb,
                      const Quaterniond& turn) {
  const std::optional<Vector3d> of_source = BendOf(source, side, limb);
  const std::optional<Vector3d> of_target = BendOf(target, side, limb);
  if (!of_source && !of_target) return turn;
  const Vector3d wanted = of_source.value_or(UsualBend(source, side, limb));
  const Vector3d bend = turn * of_target.value_or(UsualBend(target, side, limb));
  // One that bends the other way, as an animal's may, is not wrung round.
  return bend.dot(wanted) > 0 ? Swing(bend, wanted) * turn : turn;
}

// Makes the line between a pair of limbs lie as the source's does, by the joints from `top` to
// them.
void Level(const Stance& source, const Stance& target, int Limbs::* limb, int top,
           std::vector<Quaterniond>& turns) {
  const int left = target.sides()[0].*limb;
  const int right = target.sides()[1].*limb;
  if (left < 0 || right < 0) return;
  const solve::Hierarchy& hierarchy = target.body().hierarchy;
  const Vector3d wanted = source.Direction(source.sides()[1].*limb, source.sides()[0].*limb);
  const Vector3d own = turns[top] * target.Direction(right, left);
  if (wanted.dot(own) <= 0) return;
  for (int joint = top; joint < std::max(left, right); ++joint) {
    const bool is_between = hierarchy.IsWithin(left, joint) != hierarchy.IsWithin(right, joint);
    if (joint == top || (is_between && joint != left && joint != right))
      turns[joint] = Swing(own, wanted) * turns[joint];
  }
}

// A figure that stands at ease has its pelvis tilted and its shoulders turned.
void LevelTrunk(const Stance& source, const Stance& target, int hips,
                std::vector<Quaterniond>& turns) {
  Level(source, target, &Limbs::thigh, hips, turns);
  const int left_arm = target.sides()[0].upper_arm;
  const int right_arm = target.sides()[1].upper_arm;
  if (left_arm < 0 || right_arm < 0) return;
  int chest = left_arm;
  while (!target.body().hierarchy.IsWithin(right_arm, chest))
    chest = target.body().hierarchy.parents[chest];
  if (chest > hips) Level(source, target, &Limbs::upper_arm, chest, turns);
}

}  // namespace

std::vector<LimbBone> LimbBonesOf(const Stance& source, const Stance& target) {
  std::vector<LimbBone> bones;
  for (const int side : {0, 1}) {
    const Limbs& from = source.sides()[side];
    const Limbs& to = target.sides()[side];
    for (const Limb& limb : kLimbs) {
      for (const auto& [start, end] : {std::pair(limb.upper, limb.lower), {limb.lower, limb.end}}) {
        if (from.*start < 0 || from.*end < 0 ||
            !target.body().hierarchy.IsWithin(to.*end, to.*start) ||
            source.Direction(from.*start, from.*end).isZero() ||
            target.Direction(to.*start, to.*end).isZero()) {
          continue;
        }
        bones.push_back({from.*start, from.*end, to.*start, to.*end});
      }
    }
  }
  return bones;
}

std::vector<Quaterniond> Align(const Stance& source, const Stance& target, int hips,
                               const Quaterniond& stage, const Quaterniond& trunk) {
  const std::vector<LimbBone> bones = LimbBonesOf(source, target);
  std::vector<Quaterniond> turns(target.body().size(), stage);
  for (int joint = 1; joint < target.body().size(); ++joint) {
    Quaterniond& turn = turns[joint];
    turn = joint == hips ? trunk : turns[target.body().hierarchy.parents[joint]];
    const auto bone = std::ranges::find(bones, joint, &LimbBone::target);
    if (bone != bones.end()) {
      turn = Swing(turn * target.Direction(joint, bone->target_end),
                   source.Direction(bone->source, bone->source_end)) *
             turn;
    }
    for (const int side : {0, 1}) {
      const Limbs& joints = target.sides()[side];
      for (const Limb& limb : kLimbs) {
        if (bone != bones.end() && joint == joints.*limb.upper)
          turn = WithHinge(source, target, side, limb, turn);
      }
      const bool is_toe = target.body().hierarchy.parents[joint] == joints.foot;
      if ((joint == joints.foot || is_toe) && target.has_legs()) {
        turn = solve::FromMatrix(source.FootFrame(side, is_toe) *
                                 target.FootFrame(side, is_toe).transpose());
      }
    }
  }
  if (hips >= 0) LevelTrunk(source, target, hips, turns);
  return turns;
}

}  // namespace pegbar::tools
