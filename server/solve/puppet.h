#ifndef PEGBAR_SERVER_SOLVE_PUPPET_H_
#define PEGBAR_SERVER_SOLVE_PUPPET_H_

#include <Eigen/Geometry>
#include <span>
#include <vector>

#include "server/solve/kinematics.h"
#include "server/solve/least_squares.h"
#include "server/solve/segment.h"

namespace pegbar::solve {

// A joint that a solver may turn away from its motion.
struct Freedom {
  int joint = 0;
  // At right angles, in the space in which its transform acts. A hinge turns only about the first.
  Eigen::Matrix3d axes = Eigen::Matrix3d::Identity();
  Eigen::Vector3d stiffness = Eigen::Vector3d::Ones();  // About each.
  double limit = 1;  // The most that a ball joint turns, in radians.
  // For a hinge, the far ends of its two bones. Turning about its axis bends it.
  int above = -1;
  int below = -1;
  // How far it turns about its first axis as the legs are drawn up, for a radian of the knees.
  double tuck = 0;

  bool is_hinge() const { return above >= 0; }
  int count() const { return is_hinge() ? 1 : 3; }
};

// A figure whose poses differ from given ones by some unknowns. Each sample has three that move the
// carrier in the world, in sizes, and then the angles of each freedom.
class Puppet {
 public:
  // The freedoms are within the carrier, by joint. The hierarchy and the poses must outlive it.
  Puppet(const Hierarchy& hierarchy, int carrier, std::vector<Freedom> freedoms, double size,
         std::vector<Site> sites, std::vector<const Pose*> poses);

  int unknowns_in_sample() const { return stride_; }
  // Within a sample's unknowns.
  int FirstUnknownOf(int freedom) const { return firsts_[freedom]; }

  // Works out where the sites are, as [sample, site].
  std::span<const Eigen::Vector3d> Place(const Eigen::VectorXd& unknowns);
  Pose PoseAt(int sample, const Eigen::VectorXd& unknowns) const;

  // These are of the last placing.
  const Eigen::Vector3d& At(int sample, int site) const {
    return points_[sample * sites_.size() + site];
  }
  const Eigen::Matrix3d& WorldAxesOf(int sample, int freedom) const {
    return pivots_[sample * freedoms_.size() + freedom].axes;
  }
  // Adds the derivatives of `direction` · a site.
  void AddSlope(int sample, int site, const Eigen::Vector3d& direction, Slope& slope) const;

 private:
  // Where a freedom is in the world, and the axis about which each of its unknowns turns it.
  struct Pivot {
    Eigen::Vector3d origin;
    Eigen::Matrix3d axes;
  };

  Eigen::Vector3d TurnOf(int sample, int freedom, const Eigen::VectorXd& unknowns) const;

  const Hierarchy& hierarchy_;
  const int carrier_;
  const std::vector<Freedom> freedoms_;
  const double size_;
  const std::vector<Site> sites_;
  const std::vector<const Pose*> poses_;
  int stride_ = 3;
  std::vector<int> firsts_;
  std::vector<int> freedom_of_;           // For each joint, or -1.
  std::vector<std::vector<int>> movers_;  // For each site, the freedoms that move it.
  std::vector<Eigen::Vector3d> points_;
  std::vector<Pivot> pivots_;
};

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_PUPPET_H_
