#include "server/tools/motion/apparent_up.h"

#include "server/tools/motion/anatomy.h"

namespace pegbar::tools {

using Eigen::Vector3d;

Vector3d NearestAxis(const Vector3d& direction) {
  Eigen::Index axis = 0;
  direction.cwiseAbs().maxCoeff(&axis);
  return Vector3d::Unit(axis) * (direction[axis] < 0 ? -1 : 1);
}

const char* NameOfAxis(const Vector3d& axis) {
  if (axis.x() != 0) return "X";
  return axis.y() != 0 ? "Y" : "Z";
}

Vector3d ApparentUp(const Motion& motion) {
  const Body& body = *motion.body;
  if (!body.skeleton ||
      body.skeleton.block->settings().skeleton().up_axis() != v1::UP_AXIS_UNSPECIFIED) {
    return body.up;
  }
  const Anatomy anatomy = Anatomy::Of(body);
  const auto legs = [&](const solve::Pose& pose) {
    Vector3d sum = Vector3d::Zero();
    for (const Limbs& limbs : anatomy.sides) {
      if (limbs.thigh < 0 || limbs.foot < 0) continue;
      sum += body.hierarchy.WorldOf(pose, limbs.thigh).translation() -
             body.hierarchy.WorldOf(pose, limbs.foot).translation();
    }
    return sum;
  };
  const Vector3d at_rest = legs(body.hierarchy.rest);
  const Vector3d up = NearestAxis(at_rest);
  if (at_rest.isZero() || up == body.up || up.sum() < 0) return body.up;
  Vector3d playing = Vector3d::Zero();
  for (const solve::Pose& pose : motion.poses) playing += legs(pose);
  return NearestAxis(playing) == up ? up : body.up;
}

}  // namespace pegbar::tools
