#ifndef PEGBAR_SERVER_TOOLS_CLIPS_STANCE_H_
#define PEGBAR_SERVER_TOOLS_CLIPS_STANCE_H_

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "server/tools/motion/anatomy.h"

namespace pegbar::tools {

// A figure in the pose in which it stands, against which retargeting measures its motion.
// Directions are in the world. A frame's columns are the figure's left, up and front.
class Stance {
 public:
  // `sides` are the limbs that both figures have. `up` is that of the world in which it plays.
  // `is_casual` says that the pose is a frame of some motion, and so may lean or have a heel up.
  Stance(const Body& body, solve::Pose pose, const std::array<Limbs, 2>& sides, Eigen::Vector3d up,
         bool is_casual);

  const Body& body() const { return *body_; }
  const solve::Pose& pose() const { return pose_; }
  const std::array<Limbs, 2>& sides() const { return sides_; }
  const Eigen::Vector3d& up() const { return up_; }
  Eigen::Vector3d At(int joint) const { return world_[joint].translation(); }
  Eigen::Quaterniond RotationAt(int joint) const { return solve::RotationOf(world_[joint]); }
  Eigen::Vector3d Direction(int from, int to) const { return (At(to) - At(from)).normalized(); }

  bool has_legs() const;
  // Thigh and shin together.
  double LegLength() const;
  // Its legs hang side by side, away from the trunk. True without legs.
  bool Stands() const;

  // That of its world: up, and the axis along which the skeleton faces at rest.
  Eigen::Matrix3d StageFrame() const;
  // That of its trunk.
  Eigen::Matrix3d BodyFrame() const;
  // That of a sole, or `of_toes`, which lie flat even while the heel is up.
  Eigen::Matrix3d FootFrame(int side, bool of_toes) const;

  // The height of the soles in any pose, which is 0 where it stands on the floor.
  double SoleHeight(std::span<const Eigen::Affine3d> world) const;

 private:
  struct Point {
    int joint;
    Eigen::Vector3d place;  // In the joint's space.
  };

  std::optional<Eigen::Vector3d> Leftward() const;
  Eigen::Vector3d Upward() const;
  std::optional<Eigen::Vector3d> Trunk() const;

  const Body* body_;
  solve::Pose pose_;
  std::array<Limbs, 2> sides_;
  Eigen::Vector3d up_;
  bool is_casual_;
  std::vector<Eigen::Affine3d> world_;
  std::vector<Point> feet_;
  double clearance_ = 0;  // Between the lowest of them and the sole.
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_CLIPS_STANCE_H_
