#ifndef PEGBAR_SERVER_EVAL_PLACEMENT_H_
#define PEGBAR_SERVER_EVAL_PLACEMENT_H_

#include <Eigen/Geometry>

#include "server/eval/binding.h"
#include "server/eval/kernels/lanes.h"

namespace pegbar::eval {

// Carries out a strip's placement on one transform of a pose.
class Placer {
 public:
  // `joint` is of `skeleton`, in whose terms the poses are. It is null for another transform.
  Placer(const v1::Placement& settings, const Skeleton& skeleton, const v1::Joint* joint,
         int transform);

  // Its transform in a pose.
  struct Stance {
    Eigen::Vector3d location;
    Eigen::Quaterniond rotation;
  };
  Stance StanceIn(const Row* pose) const;

  // Takes the source's stances where its range begins and ends to play. Call it at most once.
  void Measure(const Stance& first, const Stance& last);

  // `cycle` is the count of whole repeats so far.
  void Apply(double cycle, Row* pose) const;

 private:
  Eigen::Isometry3d FloorFrame(const Stance& stance, double& heading) const;
  void Move(const Eigen::Isometry3d& move, Row* pose) const;

  int transform_;
  bool travels_;
  bool from_origin_;
  Eigen::Vector3d up_;
  // From the space in which the transform's T · R · S acts to the skeleton's, and back.
  Eigen::Affine3d to_skeleton_ = Eigen::Affine3d::Identity();
  Eigen::Affine3d from_skeleton_ = Eigen::Affine3d::Identity();
  Eigen::Quaterniond rest_ = Eigen::Quaterniond::Identity();
  Eigen::Isometry3d offset_ = Eigen::Isometry3d::Identity();
  // One repeat turns about the origin and then moves.
  double turn_ = 0;
  Eigen::Vector3d stride_ = Eigen::Vector3d::Zero();
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_PLACEMENT_H_
