#ifndef PEGBAR_SERVER_TOOLS_MOTION_FLOOR_FRAME_H_
#define PEGBAR_SERVER_TOOLS_MOTION_FLOOR_FRAME_H_

#include <Eigen/Geometry>
#include <vector>

#include "server/tools/motion/motion.h"

// Where a body stands and which way it faces, so that poses compare wherever
// they take place.

namespace pegbar::tools {

// A joint's place on the floor, and its turn from rest about the up axis, as in
// Placement.
struct FloorFrame {
  Eigen::Vector3d position = Eigen::Vector3d::Zero();
  double heading = 0;

  // Turns by the heading, and then moves to the position.
  Eigen::Isometry3d Matrix(const Eigen::Vector3d& up) const;
};

// In the world, with a heading from −π to π.
FloorFrame FloorFrameOf(const Body& body, const solve::Pose& pose, int joint);

// On each sample. Headings count whole turns, and so have no jumps.
std::vector<FloorFrame> FloorFramesOf(const Motion& motion, int joint);

// The world position of each of the body's joints, with the floor frame of
// `joint` taken out.
std::vector<Eigen::Vector3d> PositionsOnTheSpot(const Body& body, const solve::Pose& pose,
                                                int joint);

// Each joint has this many columns in PointsOf: its position, and a point on
// each of its axes.
inline constexpr int kPointsOfJoint = 4;

// In the world. `lever` is how far out along the axes they lie.
Eigen::Matrix3Xd PointsOf(const Body& body, const solve::Pose& pose, double lever);

// Moves and turns a joint in the world, by its own transform.
void Carry(const Body& body, const Eigen::Isometry3d& move, int joint, solve::Pose& pose);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_FLOOR_FRAME_H_
