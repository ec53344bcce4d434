#ifndef PEGBAR_SERVER_SOLVE_TURN_BETWEEN_H_
#define PEGBAR_SERVER_SOLVE_TURN_BETWEEN_H_

#include <Eigen/Geometry>

#include "server/solve/two_bone.h"

namespace pegbar::solve {

// The shortest turn from one direction to another, or none if either has no length.
inline Eigen::Quaterniond TurnBetween(const Eigen::Vector3d& from, const Eigen::Vector3d& to) {
  if (!(from.squaredNorm() > 0 && to.squaredNorm() > 0)) return Eigen::Quaterniond::Identity();
  return two_bone_internal::Arc<Eigen::Vector3d>(from.normalized(), to.normalized(),
                                                 from.normalized().unitOrthogonal());
}

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_TURN_BETWEEN_H_
