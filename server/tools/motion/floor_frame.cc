#include "server/tools/motion/floor_frame.h"

#include <cmath>
#include <numbers>

namespace pegbar::tools {

Eigen::Isometry3d FloorFrame::Matrix(const Eigen::Vector3d& up) const {
  return Eigen::Translation3d(position) * Eigen::AngleAxisd(heading, up);
}

FloorFrame FloorFrameOf(const Body& body, const solve::Pose& pose, int joint) {
  const Eigen::Affine3d world = body.hierarchy.WorldOf(pose, joint);
  const Eigen::Affine3d rest = body.hierarchy.WorldOf(body.hierarchy.rest, joint);
  return {
      world.translation() - world.translation().dot(body.up) * body.up,
      solve::HeadingOf(solve::RotationOf(world) * solve::RotationOf(rest).conjugate(), body.up)};
}

std::vector<FloorFrame> FloorFramesOf(const Motion& motion, int joint) {
  std::vector<FloorFrame> frames;
  frames.reserve(motion.poses.size());
  for (const solve::Pose& pose : motion.poses) {
    FloorFrame frame = FloorFrameOf(*motion.body, pose, joint);
    const double last = frames.empty() ? 0 : frames.back().heading;
    frame.heading = last + std::remainder(frame.heading - last, 2 * std::numbers::pi);
    frames.push_back(frame);
  }
  return frames;
}

std::vector<Eigen::Vector3d> PositionsOnTheSpot(const Body& body, const solve::Pose& pose,
                                                int joint) {
  const Eigen::Isometry3d to_spot = FloorFrameOf(body, pose, joint).Matrix(body.up).inverse();
  std::vector<Eigen::Vector3d> positions;
  positions.reserve(pose.size());
  for (const Eigen::Affine3d& world : body.hierarchy.World(pose))
    positions.emplace_back(to_spot * world.translation());
  return positions;
}

Eigen::Matrix3Xd PointsOf(const Body& body, const solve::Pose& pose, double lever) {
  Eigen::Matrix3Xd points(3, kPointsOfJoint * body.size());
  Eigen::Index column = 0;
  for (const Eigen::Affine3d& world : body.hierarchy.World(pose)) {
    const Eigen::Matrix3d axes = solve::AxesOf(world);
    points.col(column++) = world.translation();
    for (int axis = 0; axis < 3; ++axis)
      points.col(column++) = world.translation() + lever * axes.col(axis);
  }
  return points;
}

void Carry(const Body& body, const Eigen::Isometry3d& move, int joint, solve::Pose& pose) {
  body.hierarchy.MoveTo(pose, joint, move * body.hierarchy.WorldOf(pose, joint).translation());
  body.hierarchy.TurnBy(pose, joint, Eigen::Quaterniond(move.linear()));
}

}  // namespace pegbar::tools
