#ifndef PEGBAR_SERVER_SOLVE_SEGMENT_H_
#define PEGBAR_SERVER_SOLVE_SEGMENT_H_

#include <Eigen/Geometry>
#include <span>

namespace pegbar::solve {

// A point that moves with a joint.
struct Site {
  int joint = 0;
  Eigen::Vector3d point = Eigen::Vector3d::Zero();  // In the joint's own space.

  // `world` has a matrix for each joint.
  Eigen::Vector3d In(std::span<const Eigen::Affine3d> world) const { return world[joint] * point; }
  bool operator==(const Site& other) const { return joint == other.joint && point == other.point; }
};

// A mass that is spread evenly between two sites, which may be the same.
struct Segment {
  Site from;
  Site to;
  double mass = 0;
};

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_SEGMENT_H_
