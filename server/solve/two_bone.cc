#include "server/solve/two_bone.h"

namespace pegbar::solve {

using Eigen::Vector3d;

double SolveTwoBone(const Hierarchy& hierarchy, const TwoBoneChain& chain, const Vector3d& target,
                    const std::optional<Vector3d>& pole, Pose& pose) {
  // Beneath an uneven scale bones change their length as they turn, and one pass is not enough.
  constexpr int kMostPasses = 32;
  constexpr double kExact = 1e-7;
  Vector3d end = hierarchy.WorldOf(pose, chain.end) * chain.point;
  for (int pass = 0; pass < kMostPasses; ++pass) {
    const Eigen::Affine3d upper = hierarchy.WorldOf(pose, chain.upper);
    TwoBoneProblem<double> limb{
        upper.translation(), hierarchy.WorldOf(pose, chain.lower).translation(), end, target, pole};
    if (chain.hinge) limb.hinge = RotationOf(upper) * *chain.hinge;
    const TwoBoneTurns<double> turns = SolveTwoBone(limb);
    if (!turns.bend.coeffs().allFinite() || !turns.swing.coeffs().allFinite()) break;
    hierarchy.TurnBy(pose, chain.lower, turns.bend);
    hierarchy.TurnBy(pose, chain.upper, turns.swing);
    const Vector3d upper_bone = limb.middle - limb.root;
    const Vector3d lower_bone = turns.bend * (end - limb.middle);
    const Vector3d expected = limb.root + turns.swing * (upper_bone + lower_bone);
    end = hierarchy.WorldOf(pose, chain.end) * chain.point;
    if ((end - expected).norm() <= kExact * (upper_bone.norm() + lower_bone.norm())) break;
  }
  return (end - target).norm();
}

Vector3d BendOf(const Hierarchy& hierarchy, const TwoBoneChain& chain, const Pose& pose) {
  const Eigen::Affine3d upper = hierarchy.WorldOf(pose, chain.upper);
  const Vector3d middle = hierarchy.WorldOf(pose, chain.lower).translation();
  const Vector3d end = hierarchy.WorldOf(pose, chain.end) * chain.point;
  return RotationOf(upper).conjugate() *
         (middle - upper.translation()).normalized().cross((end - middle).normalized());
}

}  // namespace pegbar::solve
