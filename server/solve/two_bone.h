#ifndef PEGBAR_SERVER_SOLVE_TWO_BONE_H_
#define PEGBAR_SERVER_SOLVE_TWO_BONE_H_

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "server/solve/kinematics.h"

// Inverse kinematics of a limb of two bones, in closed form.

namespace pegbar::solve {

// All in one space, such as the world.
template <typename Scalar>
struct TwoBoneProblem {
  using Vector = Eigen::Matrix<Scalar, 3, 1>;

  Vector root;
  Vector middle;
  Vector end;
  Vector target;
  // A point towards which the middle goes. Without one the limb keeps its plane as best it can.
  std::optional<Vector> pole;
  // The unit axis about which the lower bone turns as it bends. Only a limb that is nearly straight
  // needs it, and without it bends towards the pole, or else in a plane with the target.
  std::optional<Vector> hinge;
};

// Both are turns of the limb as it was given, so the lower bone turns by `swing * bend` in all.
template <typename Scalar>
struct TwoBoneTurns {
  // First: of the lower bone, about the middle.
  Eigen::Quaternion<Scalar> bend = Eigen::Quaternion<Scalar>::Identity();
  // Then: of the whole limb, about the root.
  Eigen::Quaternion<Scalar> swing = Eigen::Quaternion<Scalar>::Identity();
  // More than 0 if the target is too far or too near. The limb then points at it.
  Scalar distance_left = 0;
};

namespace two_bone_internal {

template <typename Scalar>
inline constexpr Scalar kTiny = 64 * std::numeric_limits<Scalar>::epsilon();

// The shortest turn between two unit vectors. If they are opposite it is about `axis`.
template <typename Vector, typename Scalar = typename Vector::Scalar>
Eigen::Quaternion<Scalar> Arc(const Vector& from, const Vector& to, const Vector& axis) {
  const Vector half = from + to;
  const Scalar squared = half.squaredNorm();
  if (squared < kTiny<Scalar> * kTiny<Scalar>) return {0, axis.x(), axis.y(), axis.z()};
  const Vector sine = from.cross(half);
  return Eigen::Quaternion<Scalar>(squared / 2, sine.x(), sine.y(), sine.z()).normalized();
}

// The unit vector across the unit `upper` towards which the lower bone is to bend.
template <typename Scalar, typename Vector>
Vector SideOf(const TwoBoneProblem<Scalar>& limb, const Vector& upper, const Vector& lower,
              Scalar new_bend) {
  constexpr auto kNearlyStraight = static_cast<Scalar>(0.2);
  constexpr auto kStraight = static_cast<Scalar>(1e-4);
  const auto across = [&](const Vector& v) -> Vector { return v - v.dot(upper) * upper; };
  Vector side = across(lower);
  const Scalar bend = side.norm();
  if (bend >= kNearlyStraight) return side / bend;
  if (limb.hinge && new_bend > bend)
    side += (new_bend - bend) * (1 - bend / kNearlyStraight) * limb.hinge->cross(upper);
  if (side.norm() > kStraight) return across(side).normalized();
  side = limb.hinge ? limb.hinge->cross(upper) : Vector::Zero();
  if (side.norm() <= kStraight && limb.pole) side = across((limb.root - *limb.pole).normalized());
  if (side.norm() <= kStraight) side = across((limb.target - limb.root).normalized());
  return side.norm() > kStraight ? across(side).normalized() : upper.unitOrthogonal();
}

}  // namespace two_bone_internal

// Allocates nothing. A limb with a bone of no length is only aimed.
template <typename Scalar>
TwoBoneTurns<Scalar> SolveTwoBone(const TwoBoneProblem<Scalar>& limb) {
  using Vector = typename TwoBoneProblem<Scalar>::Vector;
  using two_bone_internal::Arc;
  const Vector upper = limb.middle - limb.root;
  const Vector lower = limb.end - limb.middle;
  const Vector wanted = limb.target - limb.root;
  const Scalar a = upper.norm();
  const Scalar b = lower.norm();
  const Scalar distance = wanted.norm();
  const Scalar tiny = two_bone_internal::kTiny<Scalar> * (a + b);
  const Scalar reach = std::clamp(distance, std::abs(a - b), a + b);
  TwoBoneTurns<Scalar> turns;
  turns.distance_left = std::abs(distance - reach);
  if (!(a > tiny && b > tiny)) {
    const Vector along = (upper + lower).normalized();
    if (a + b > 0 && distance > tiny)
      turns.swing = Arc<Vector>(along, wanted / distance, along.unitOrthogonal());
    return turns;
  }

  const Scalar cosine = std::clamp<Scalar>((reach * reach - a * a - b * b) / (2 * a * b), -1, 1);
  // As factors, which stay exact where the limb is straight or folded.
  const Scalar sine =
      std::sqrt((a + b - reach) * (a + b + reach) / (2 * a * b) *
                ((reach - std::abs(a - b)) * (reach + std::abs(a - b)) / (2 * a * b)));
  const Vector x = upper / a;
  const Vector y =
      two_bone_internal::SideOf<Scalar, Vector>(limb, x, lower / b, cosine < 0 ? 1 : sine);
  const Vector normal = x.cross(y);
  const Vector bent = cosine * x + sine * y;
  turns.bend = Arc<Vector>(lower / b, bent, normal);
  if (distance <= tiny) return turns;

  const Vector along = reach > tiny ? (upper + b * bent).normalized() : y;
  const Vector aim = wanted / distance;
  turns.swing = Arc<Vector>(along, aim, normal);
  if (!limb.pole) return turns;
  const Vector to_pole = *limb.pole - limb.root;
  const Vector outwards = to_pole - to_pole.dot(aim) * aim;
  const Scalar away = outwards.norm();
  if (away <= two_bone_internal::kTiny<Scalar> * to_pole.norm()) return turns;
  Eigen::Quaternion<Scalar> twist =
      Arc<Vector>(turns.swing * along.cross(normal), outwards / away, aim);
  twist.vec() = std::copysign(twist.vec().norm(), twist.vec().dot(aim)) * aim;
  turns.swing = twist * turns.swing;
  return turns;
}

// Three joints, each beneath the one before but not always its child. `end` may be `lower`.
struct TwoBoneChain {
  int upper = 0;
  int lower = 0;
  int end = 0;
  // What goes to the target, in the space of `end`.
  Eigen::Vector3d point = Eigen::Vector3d::Zero();
  // As in TwoBoneProblem, but in the space of `upper`.
  std::optional<Eigen::Vector3d> hinge;
};

// Turns `upper` and `lower`, and returns the distance left, as measured on the new pose. The target
// and pole are in the world.
double SolveTwoBone(const Hierarchy& hierarchy, const TwoBoneChain& chain,
                    const Eigen::Vector3d& target, const std::optional<Eigen::Vector3d>& pole,
                    Pose& pose);

// The chain's hinge in a pose, times the sine of its bend. The sum over a motion, made of unit
// length, is the way in which it usually bends.
Eigen::Vector3d BendOf(const Hierarchy& hierarchy, const TwoBoneChain& chain, const Pose& pose);

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_TWO_BONE_H_
