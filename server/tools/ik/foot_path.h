#ifndef PEGBAR_SERVER_TOOLS_IK_FOOT_PATH_H_
#define PEGBAR_SERVER_TOOLS_IK_FOOT_PATH_H_

#include <Eigen/Geometry>
#include <vector>

#include "server/tools/motion/local_change.h"
#include "server/tools/motion/motion.h"

namespace pegbar::tools {

// Where a foot must be so as not to slide. It tilts as it did, and rolls: on each step from one
// sample to the next, the joint or tip that it stands on is still.
class FootPath {
 public:
  // `planted` is for each sample, and `height` is the figure's.
  FootPath(const Motion& motion, int foot, const std::vector<bool>& planted, double height);

  struct Travel {
    Eigen::Vector3d sum = Eigen::Vector3d::Zero();
    double length = 0;
    double seconds = 0;
  };
  // Of what it stands on in a motion, over ground that has this velocity.
  Travel TravelIn(const Motion& motion, const Eigen::Vector3d& ground) const;

  // It is eased in and out over `blend` frames, and stays as it was on the ends that are `kept`.
  void Pin(const Eigen::Vector3d& ground, double blend, Joins kept);

  bool IsPlanted(int sample) const { return planted_[sample]; }
  bool IsChanged(int sample) const { return !moves_[sample].isZero(0) || yaws_[sample] != 0; }
  Eigen::Vector3d PositionAt(int sample) const { return trails_[0][sample] + moves_[sample]; }
  Eigen::Quaterniond RotationAt(int sample) const { return Yaw(sample) * rotations_[sample]; }

 private:
  struct Point {
    int joint;
    Eigen::Vector3d local;
  };
  struct Span {
    int first;
    int last;
  };

  Eigen::Quaterniond Yaw(int sample) const;
  // The height of its lowest point, as it was.
  double LowestAt(int sample) const;
  void ChoosePivots(Span span, double height);
  void FindHeel(int foot, double height);
  void HoldYaw(Span span, Joins kept);
  void HoldPivots(Span span, const Eigen::Vector3d& ground, Joins kept);
  void Ease(int from, int direction, int room, double blend);

  const Motion& motion_;
  std::vector<bool> planted_;
  std::vector<Span> spans_;
  std::vector<Point> points_;  // The ankle, the ball, all beyond, and any heel.
  std::vector<std::vector<Eigen::Vector3d>> trails_;
  std::vector<Eigen::Quaterniond> rotations_;
  // For the step from each sample: the point that it stands on, and from 0 to 1 how flat it is.
  std::vector<int> pivots_;
  std::vector<double> flatness_;
  // For each sample: how the ankle moves, and turns about the up axis.
  std::vector<Eigen::Vector3d> moves_;
  std::vector<double> yaws_;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_IK_FOOT_PATH_H_
