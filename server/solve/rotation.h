#ifndef PEGBAR_SERVER_SOLVE_ROTATION_H_
#define PEGBAR_SERVER_SOLVE_ROTATION_H_

#include <Eigen/Core>
#include <Eigen/Geometry>

#include "server/solve/euler_order.h"

// Conversions between the ways to write a rotation. Euler angles are always (x, y, z).

namespace pegbar::solve {

// Of unit length. All zeros become no rotation.
Eigen::Quaterniond Normalized(const Eigen::Quaterniond& rotation);

// With w ≥ 0. The matrix is a rotation, or nearly.
Eigen::Quaterniond FromMatrix(const Eigen::Matrix3d& matrix);

Eigen::Quaterniond FromEuler(const Eigen::Vector3d& angles, EulerOrder order);

// Of all the angles that give the unit `rotation`, those nearest to `hint`. If the hint is itself
// that rotation to float precision, it comes back unchanged.
Eigen::Vector3d NearestEuler(const Eigen::Quaterniond& rotation, EulerOrder order,
                             const Eigen::Vector3d& hint);

// (angle, x, y, z). A zero axis is no rotation.
Eigen::Quaterniond FromAxisAngle(const Eigen::Vector4d& angle_and_axis);

// With an angle from 0 to 2π. No rotation is (0, 0, 1, 0).
Eigen::Vector4d ToAxisAngle(const Eigen::Quaterniond& rotation);

// Between a unit rotation and its axis times its angle, which by the shortest arc is at most π.
Eigen::Vector3d ToRotationVector(const Eigen::Quaterniond& rotation);
Eigen::Quaterniond FromRotationVector(const Eigen::Vector3d& vector);

// The rotation to a power: that share of its shortest arc.
Eigen::Quaterniond Power(const Eigen::Quaterniond& rotation, double exponent);

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_ROTATION_H_
