#ifndef PEGBAR_SERVER_SOLVE_KINEMATICS_H_
#define PEGBAR_SERVER_SOLVE_KINEMATICS_H_

#include <Eigen/Geometry>
#include <optional>
#include <vector>

// Forward kinematics in double precision, for tools and solvers.

namespace pegbar::solve {

// T · R · S. The rotation has unit length.
struct Transform {
  Eigen::Vector3d location = Eigen::Vector3d::Zero();
  Eigen::Quaterniond rotation = Eigen::Quaterniond::Identity();
  Eigen::Vector3d scale = Eigen::Vector3d::Ones();

  Eigen::Affine3d Matrix() const;
};

// A share of the way, by the shortest arc. The share may lie outside 0 to 1.
Transform Mix(const Transform& from, const Transform& to, double share);

// As a Combine layer at full influence does, and what it must hold to turn `base` into `result`.
Transform Combine(const Transform& base, const Transform& difference);
Transform Difference(const Transform& base, const Transform& result);

// A matrix's axes, at right angles and of unit length. They are mirrored if it is.
Eigen::Matrix3d AxesOf(const Eigen::Affine3d& matrix);
// Likewise, but with X turned round if it is mirrored.
Eigen::Quaterniond RotationOf(const Eigen::Affine3d& matrix);

// The turn about the unit `up` that a rotation has, from −π to π.
double HeadingOf(const Eigen::Quaterniond& rotation, const Eigen::Vector3d& up);

// A local transform for each joint.
using Pose = std::vector<Transform>;

// Joints, parents first. A joint's local matrix is its offset times its transform.
struct Hierarchy {
  std::vector<int> parents;  // -1 for a root.
  std::vector<Eigen::Affine3d> offsets;
  Pose rest;
  std::vector<std::optional<Eigen::Vector3d>> tips;  // In each joint's own space.

  int size() const { return static_cast<int>(parents.size()); }
  std::vector<int> ChildrenOf(int joint) const;
  // The joint and all that hang from it, in order.
  std::vector<int> Subtree(int joint) const;
  // True of itself.
  bool IsWithin(int joint, int ancestor) const;
  // Where its bone ends, in its own space: its tip, or else the middle of its children at rest.
  Eigen::Vector3d TipOf(int joint) const;

  std::vector<Eigen::Affine3d> World(const Pose& pose) const;
  Eigen::Affine3d WorldOf(const Pose& pose, int joint) const;
  // What its transform acts in: its parent's world matrix times its offset.
  Eigen::Affine3d SpaceOf(const Pose& pose, int joint) const;

  // These change only that joint's local transform.
  void MoveTo(Pose& pose, int joint, const Eigen::Vector3d& world_position) const;
  void TurnBy(Pose& pose, int joint, const Eigen::Quaterniond& world_turn) const;
  void TurnTo(Pose& pose, int joint, const Eigen::Quaterniond& world_rotation) const;
};

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_KINEMATICS_H_
