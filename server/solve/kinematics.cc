#include "server/solve/kinematics.h"

#include <cmath>
#include <numbers>

#include "server/solve/rotation.h"

namespace pegbar::solve {

Eigen::Affine3d Transform::Matrix() const {
  Eigen::Affine3d matrix = Eigen::Affine3d::Identity();
  matrix.linear() = rotation.toRotationMatrix() * scale.asDiagonal();
  matrix.translation() = location;
  return matrix;
}

Transform Mix(const Transform& from, const Transform& to, double share) {
  return {from.location + share * (to.location - from.location),
          from.rotation * Power(from.rotation.conjugate() * to.rotation, share),
          from.scale + share * (to.scale - from.scale)};
}

Transform Combine(const Transform& base, const Transform& difference) {
  return {base.location + difference.location, base.rotation * difference.rotation,
          base.scale.cwiseProduct(difference.scale)};
}

Transform Difference(const Transform& base, const Transform& result) {
  return {result.location - base.location, base.rotation.conjugate() * result.rotation,
          (base.scale.array() == 0).select(1, result.scale.array() / base.scale.array())};
}

Eigen::Matrix3d AxesOf(const Eigen::Affine3d& matrix) {
  // From Y, along which most bones lie.
  const Eigen::Vector3d y = matrix.linear().col(1).stableNormalized();
  const Eigen::Vector3d z = matrix.linear().col(0).cross(y).stableNormalized();
  if (z.isZero()) return Eigen::Matrix3d::Identity();
  Eigen::Matrix3d axes;
  axes << y.cross(z), y, matrix.linear().col(2).dot(z) < 0 ? -z : z;
  return axes;
}

Eigen::Quaterniond RotationOf(const Eigen::Affine3d& matrix) {
  Eigen::Matrix3d axes = AxesOf(matrix);
  if (axes.determinant() < 0) axes.col(0) *= -1;
  return FromMatrix(axes);
}

double HeadingOf(const Eigen::Quaterniond& rotation, const Eigen::Vector3d& up) {
  return std::remainder(2 * std::atan2(rotation.vec().dot(up), rotation.w()), 2 * std::numbers::pi);
}

std::vector<int> Hierarchy::ChildrenOf(int joint) const {
  std::vector<int> children;
  for (int i = joint + 1; i < size(); ++i) {
    if (parents[i] == joint) children.push_back(i);
  }
  return children;
}

std::vector<int> Hierarchy::Subtree(int joint) const {
  std::vector<bool> within(size());
  std::vector<int> subtree;
  for (int i = joint; i < size(); ++i) {
    within[i] = i == joint || (parents[i] >= 0 && within[parents[i]]);
    if (within[i]) subtree.push_back(i);
  }
  return subtree;
}

bool Hierarchy::IsWithin(int joint, int ancestor) const {
  while (joint > ancestor) joint = parents[joint];
  return joint == ancestor;
}

Eigen::Vector3d Hierarchy::TipOf(int joint) const {
  if (const std::optional<Eigen::Vector3d>& tip = tips[joint]) return *tip;
  const std::vector<int> children = ChildrenOf(joint);
  Eigen::Vector3d middle = Eigen::Vector3d::Zero();
  for (const int child : children)
    middle += offsets[child] * rest[child].location / static_cast<double>(children.size());
  return middle;
}

std::vector<Eigen::Affine3d> Hierarchy::World(const Pose& pose) const {
  std::vector<Eigen::Affine3d> world(size());
  for (int i = 0; i < size(); ++i) {
    world[i] = offsets[i] * pose[i].Matrix();
    if (parents[i] >= 0) world[i] = world[parents[i]] * world[i];
  }
  return world;
}

Eigen::Affine3d Hierarchy::WorldOf(const Pose& pose, int joint) const {
  return SpaceOf(pose, joint) * pose[joint].Matrix();
}

Eigen::Affine3d Hierarchy::SpaceOf(const Pose& pose, int joint) const {
  Eigen::Affine3d space = offsets[joint];
  for (int i = parents[joint]; i >= 0; i = parents[i])
    space = offsets[i] * pose[i].Matrix() * space;
  return space;
}

void Hierarchy::MoveTo(Pose& pose, int joint, const Eigen::Vector3d& world_position) const {
  const Eigen::Vector3d location = SpaceOf(pose, joint).inverse() * world_position;
  // Beneath a scale of 0, no location moves it.
  if (location.allFinite()) pose[joint].location = location;
}

void Hierarchy::TurnBy(Pose& pose, int joint, const Eigen::Quaterniond& world_turn) const {
  const Eigen::Matrix3d axes = AxesOf(SpaceOf(pose, joint));
  const Eigen::Quaterniond turn = FromMatrix(axes.transpose() * world_turn.matrix() * axes);
  pose[joint].rotation = (turn * pose[joint].rotation).normalized();
}

void Hierarchy::TurnTo(Pose& pose, int joint, const Eigen::Quaterniond& world_rotation) const {
  TurnBy(pose, joint, world_rotation * RotationOf(WorldOf(pose, joint)).conjugate());
}

}  // namespace pegbar::solve
