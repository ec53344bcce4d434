#include "server/eval/rig/posing.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "server/solve/rotation.h"
#include "server/solve/two_bone.h"

namespace pegbar::eval {
namespace {

using Eigen::Matrix3d;
using Eigen::Quaterniond;
using Eigen::Vector3d;
using Code = RigOp::Code;

void WriteLocal(int bone, const RigInputs& in, Bones& bones) {
  if (in[0]) bones.SetLocation(bone, in[0]->vector);
  if (in[1]) bones.SetRotation(bone, in[1]->rotation.normalized());
  if (in[2]) bones.SetScale(bone, in[2]->vector);
}

void WriteWorld(int bone, const RigInputs& in, Bones& bones) {
  const RigValue space = bones.Space(bone);
  if (in[0]) bones.SetLocation(bone, space.Undo(in[0]->vector));
  if (in[1]) bones.SetRotation(bone, (space.rotation.conjugate() * in[1]->rotation).normalized());
  if (in[2]) bones.SetScale(bone, in[2]->vector.cwiseQuotient(space.scale));
}

void Offset(int bone, const RigInputs& in, const RigValue* space, Bones& bones) {
  const solve::Transform local = bones.Local(bone);
  if (in[0]) {
    const Vector3d& move = in[0]->vector;
    bones.SetLocation(bone, local.location + (space ? space->linear.inverse() * move : move));
  }
  if (in[1]) {
    const Quaterniond& turn = in[1]->rotation;
    bones.SetRotation(bone,
                      (space ? space->rotation.conjugate() * turn * space->rotation * local.rotation
                             : local.rotation * turn)
                          .normalized());
  }
  if (in[2]) bones.SetScale(bone, local.scale.cwiseProduct(in[2]->vector));
}

// It works in the space of the bone's transform, so that any scale above it does no harm.
void Aim(int bone, const RigInputs& in, Bones& bones) {
  const RigValue space = bones.Space(bone);
  const Matrix3d inward = space.linear.inverse();
  const solve::Transform local = bones.Local(bone);
  const Vector3d to = inward * (in[0]->vector - space.vector) - local.location;
  const Vector3d up_axis = local.scale.cwiseProduct(in[3]->vector);
  Quaterniond rotation = TurnBetween(local.rotation * local.scale.cwiseProduct(in[1]->vector), to,
                                     local.rotation * up_axis) *
                         local.rotation;
  if (in[2]) {
    constexpr double kParallel = 1e-6;
    const Vector3d along = to.normalized();
    const Vector3d has = along.cross((rotation * up_axis).normalized());
    const Vector3d wanted = along.cross((inward * in[2]->vector).normalized());
    if (!has.isZero(kParallel) && !wanted.isZero(kParallel))
      rotation = TurnBetween(has, wanted, along) * rotation;
  }
  bones.SetRotation(bone, rotation);
}

Vector3d Clamped(const Vector3d& value, const RigInputs& in) {
  return value.cwiseMax(in[0]->vector).cwiseMin(in[1]->vector);
}

Quaterniond WithinAngles(const Quaterniond& turn, const RigInputs& in) {
  constexpr auto kOrder = solve::EulerOrder::kXyz;
  const Vector3d middle = (in[0]->vector + in[1]->vector) / 2;
  return solve::FromEuler(Clamped(solve::NearestEuler(turn, kOrder, middle), in), kOrder);
}

Quaterniond WithinCone(const Quaterniond& turn, const RigInputs& in) {
  const auto most = [&](int i) {
    return in[i] ? std::max(in[i]->number(), 0.0) : std::numbers::pi;
  };
  const Vector3d axis = in[3]->vector.normalized();
  const double twist = solve::HeadingOf(turn, axis);
  Vector3d swing = solve::ToRotationVector(turn * solve::FromRotationVector(-twist * axis));
  if (swing.norm() > most(0)) swing *= most(0) / swing.norm();
  return solve::FromRotationVector(swing) *
         solve::FromRotationVector(std::min(std::max(twist, -most(1)), most(1)) * axis);
}

void Limit(Code code, int bone, const RigInputs& in, Bones& bones) {
  const solve::Transform local = bones.Local(bone);
  const RigValue& rest = *in[2];
  if (code == Code::kLimitLocation) {
    bones.SetLocation(bone, rest.vector + Clamped(local.location - rest.vector, in));
  } else if (code == Code::kLimitScale) {
    bones.SetScale(bone, Clamped(local.scale, in));
  } else {
    const auto within = code == Code::kLimitCone ? WithinCone : WithinAngles;
    bones.SetRotation(bone, rest.rotation * within(rest.rotation.conjugate() * local.rotation, in));
  }
}

// The space in which `bone` has its transform, seen from the own space of
// `above`, which it hangs from.
RigValue SpaceWithin(int bone, int above, const Bones& bones) {
  const RigValue* offset = bones.OffsetOf(bone);
  RigValue space = offset ? *offset : RigValue();
  for (bone = bones.ParentOf(bone); bone != above; bone = bones.ParentOf(bone))
    space = bones.InParent(bone) * space;
  return space;
}

// Beneath an uneven scale the lower bone changes its length as it bends. This is how long it is
// when the limb has the right reach. `inward` leads to the space in which its length is `length`.
double BentLength(const Vector3d& upper, const Vector3d& lower, const Matrix3d& inward,
                  double length, double reach) {
  constexpr int kMostSteps = 32;
  const double a = upper.norm();
  const Vector3d x = upper / a;
  Vector3d y = lower - lower.dot(x) * x;
  y = y.squaredNorm() > 1e-8 * lower.squaredNorm() ? y.normalized() : x.unitOrthogonal();
  const Vector3d along = inward * x;
  const Vector3d across = inward * y;
  double b = length / along.norm();
  if (reach >= a + b || reach <= std::abs(a - b)) return b;
  // False position on the cosine of the bend, in which the miss is linear if the scale is even.
  std::array<double, 2> cosines = {-1, 1};
  std::array<double, 2> misses = {(a - b) * (a - b) - reach * reach,
                                  (a + b) * (a + b) - reach * reach};
  for (int step = 0, last = -1; step < kMostSteps; ++step) {
    const double c = (cosines[0] * misses[1] - cosines[1] * misses[0]) / (misses[1] - misses[0]);
    b = length / (c * along + std::sqrt(std::max(1 - c * c, 0.0)) * across).norm();
    const double miss = a * a + b * b + 2 * a * b * c - reach * reach;
    if (std::abs(miss) < 1e-7 * reach * reach) break;
    const int side = miss > 0 ? 1 : 0;
    if (side == last) misses[1 - side] /= 2;
    cosines[side] = c;
    misses[side] = miss;
    last = side;
  }
  return b;
}

// Like Aim, it works in the space of the first bone's transform.
void TwoBone(const std::array<int, 3>& limb, const RigInputs& in, Bones& bones) {
  const auto [root, middle, end] = limb;
  const RigValue space = bones.Space(root);
  const Matrix3d inward = space.linear.inverse();
  const RigValue upper = RigValue::Of(bones.Local(root));
  const solve::Transform lower = bones.Local(middle);
  const bool direct = bones.ParentOf(middle) == root && !bones.OffsetOf(middle);
  const RigValue joint = direct ? upper : upper * SpaceWithin(middle, root, bones);
  const Vector3d tip = SpaceWithin(end, middle, bones).Apply(bones.Local(end).location);
  const Vector3d own_bone = lower.rotation * lower.scale.cwiseProduct(tip);
  const Matrix3d into_joint = joint.linear.inverse();

  solve::TwoBoneProblem<double> problem{.root = upper.vector,
                                        .middle = joint.Apply(lower.location),
                                        .target = inward * (in[0]->vector - space.vector)};
  Vector3d bone = joint.linear * own_bone;
  const double length = BentLength(problem.middle - problem.root, bone, into_joint, own_bone.norm(),
                                   (problem.target - problem.root).norm());
  if (length > 0) bone *= length / bone.norm();
  problem.end = problem.middle + bone;
  if (in[1]) problem.pole = inward * (in[1]->vector - space.vector);
  if (in[3]) problem.hinge = upper.rotation * in[3]->vector.normalized();
  const solve::TwoBoneTurns<double> turns = solve::SolveTwoBone(problem);
  const Quaterniond bend =
      TurnBetween(own_bone, into_joint * (turns.bend * bone), into_joint * turns.bend.vec());
  bones.SetRotation(middle, bend * lower.rotation);
  bones.SetRotation(root, turns.swing * upper.rotation);
  if (in[2])
    bones.SetRotation(end, (bones.SpaceRotation(end).conjugate() * in[2]->rotation).normalized());
}

}  // namespace

// Inlining all of Eigen's small functions keeps the vectors in registers.
[[gnu::flatten]] void PoseBones(const RigOp& op, const RigInputs& in, Bones& bones) {
  const int bone = op.bones[0];
  switch (op.code) {
    case Code::kWriteWorld:
      return WriteWorld(bone, in, bones);
    case Code::kWriteLocal:
      return WriteLocal(bone, in, bones);
    case Code::kOffsetWorld: {
      const RigValue space = bones.Space(bone);
      return Offset(bone, in, &space, bones);
    }
    case Code::kOffsetLocal:
      return Offset(bone, in, nullptr, bones);
    case Code::kAim:
      return Aim(bone, in, bones);
    case Code::kTwoBone:
      return TwoBone(op.bones, in, bones);
    default:
      return Limit(op.code, bone, in, bones);
  }
}

}  // namespace pegbar::eval
