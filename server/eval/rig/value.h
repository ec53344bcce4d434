#ifndef PEGBAR_SERVER_EVAL_RIG_VALUE_H_
#define PEGBAR_SERVER_EVAL_RIG_VALUE_H_

#include <Eigen/Geometry>
#include <span>

#include "server/model/rig_kinds.h"
#include "server/solve/kinematics.h"

namespace pegbar::eval {

// A node's value. A number fills all of `vector`, so that it can scale one. A transform's matrix is
// exact, and its rotation and scale are the products of those of its factors.
struct RigValue {
  Eigen::Vector3d vector = Eigen::Vector3d::Zero();
  Eigen::Quaterniond rotation = Eigen::Quaterniond::Identity();
  Eigen::Vector3d scale = Eigen::Vector3d::Ones();
  Eigen::Matrix3d linear = Eigen::Matrix3d::Identity();

  static RigValue Of(const solve::Transform& transform) {
    return {transform.location, transform.rotation, transform.scale,
            transform.rotation.toRotationMatrix() * transform.scale.asDiagonal()};
  }
  // From 1, 3, 4 or 10 of them.
  static RigValue Of(std::span<const double> numbers);
  // From 12, row by row. Its X is the axis that is mirrored, if one is.
  static RigValue OfMatrix(const float* rows);

  double number() const { return vector.x(); }
  Eigen::Vector3d Apply(const Eigen::Vector3d& point) const { return linear * point + vector; }
  // Not finite if it is scaled to nothing.
  Eigen::Vector3d Undo(const Eigen::Vector3d& point) const {
    return linear.inverse() * (point - vector);
  }
  RigValue operator*(const RigValue& inner) const {
    return {Apply(inner.vector), rotation * inner.rotation, scale.cwiseProduct(inner.scale),
            linear * inner.linear};
  }
};

// Sets only those members of `out` that the result's type has. It is none of the inputs, of which
// those that the operation lacks are null. A number that would not be finite is 0.
void Calculate(model::RigMath operation, std::span<const RigValue* const> inputs, RigValue& out);

// The shortest turn from one direction to another, or none if either is zero. If they are opposite
// it is about the part of `axis` that lies across them.
Eigen::Quaterniond TurnBetween(const Eigen::Vector3d& from, const Eigen::Vector3d& to,
                               const Eigen::Vector3d& axis);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_RIG_VALUE_H_
