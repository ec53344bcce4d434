#include "server/solve/rotation.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace pegbar::solve {
namespace {

using Eigen::Quaterniond;
using Eigen::Vector3d;
using std::numbers::pi;

// What float32 arithmetic leaves of a unit quaternion's components.
constexpr double kRounding = 1e-6;

double NearestTurn(double angle, double hint, double turn) {
  return hint + std::remainder(angle - hint, turn);
}

}  // namespace

Quaterniond Normalized(const Quaterniond& rotation) {
  return rotation.squaredNorm() > 0 ? rotation.normalized() : Quaterniond::Identity();
}

Quaterniond FromEuler(const Vector3d& angles, EulerOrder order) {
  const EulerAxes axes = AxesOf(order);
  const auto about = [&](int axis) {
    return Eigen::AngleAxisd(angles[axis], Vector3d::Unit(axis));
  };
  return about(axes.third) * about(axes.second) * about(axes.first);
}

Vector3d NearestEuler(const Quaterniond& rotation, EulerOrder order, const Vector3d& hint) {
  const Eigen::Vector4d hinted = FromEuler(hint, order).coeffs();
  const Eigen::Vector4d& wanted = rotation.coeffs();
  if (std::min((hinted - wanted).norm(), (hinted + wanted).norm()) < kRounding) return hint;

  // Sums of components give the half sum and half difference of the outer angles. At gimbal lock
  // one of the two is free, and is taken from the hint.
  const auto [i, j, k, parity] = AxesOf(order);
  const Vector3d v = rotation.vec();
  const Eigen::Vector2d for_difference(rotation.w() + v[j], v[i] - parity * v[k]);
  const Eigen::Vector2d for_sum(rotation.w() - v[j], v[i] + parity * v[k]);
  const double hinted_sum = (hint[i] + parity * hint[k]) / 2;
  const double hinted_difference = (hint[i] - parity * hint[k]) / 2;
  double sum = NearestTurn(std::atan2(for_sum.y(), for_sum.x()), hinted_sum, pi);
  double difference =
      NearestTurn(std::atan2(for_difference.y(), for_difference.x()), hinted_difference, pi);
  if (for_sum.norm() < kRounding) sum = hinted_sum;
  if (for_difference.norm() < kRounding) difference = hinted_difference;
  const double middle = 2 * std::atan2(for_difference.norm(), for_sum.norm()) - pi / 2;

  // The quaternion's sign is free, but flipping only one of the two gives the other solution.
  const double agreement =
      for_sum.dot(Eigen::Vector2d(std::cos(sum), std::sin(sum))) *
      for_difference.dot(Eigen::Vector2d(std::cos(difference), std::sin(difference)));
  const auto solution = [&](bool flipped) {
    const double half_turn = flipped != (agreement < 0) ? pi : 0;
    Vector3d angles;
    angles[i] = NearestTurn(sum + difference + half_turn, hint[i], 2 * pi);
    angles[j] = NearestTurn(flipped ? pi - middle : middle, hint[j], 2 * pi);
    angles[k] = NearestTurn(parity * (sum - difference) + half_turn, hint[k], 2 * pi);
    return angles;
  };
  const Vector3d plain = solution(false);
  const Vector3d flipped = solution(true);
  return (plain - hint).squaredNorm() <= (flipped - hint).squaredNorm() ? plain : flipped;
}

Quaterniond FromAxisAngle(const Eigen::Vector4d& angle_and_axis) {
  const Vector3d axis = angle_and_axis.tail<3>();
  if (axis.squaredNorm() == 0) return Quaterniond::Identity();
  return Quaterniond(Eigen::AngleAxisd(angle_and_axis[0], axis.normalized()));
}

Eigen::Vector4d ToAxisAngle(const Quaterniond& rotation) {
  const double sine = rotation.vec().norm();
  if (sine == 0) return {0, 0, 1, 0};
  const Vector3d axis = rotation.vec() / sine;
  return {2 * std::atan2(sine, rotation.w()), axis.x(), axis.y(), axis.z()};
}

Eigen::Quaterniond FromMatrix(const Eigen::Matrix3d& matrix) {
  Eigen::Quaterniond rotation(matrix);
  if (rotation.w() < 0) rotation.coeffs() *= -1;
  return Normalized(rotation);
}

Eigen::Vector3d ToRotationVector(const Eigen::Quaterniond& rotation) {
  const double sine = rotation.vec().norm();
  const double factor = sine < 1e-12 ? 2 : 2 * std::atan2(sine, std::abs(rotation.w())) / sine;
  return std::copysign(factor, rotation.w()) * rotation.vec();
}

Eigen::Quaterniond FromRotationVector(const Eigen::Vector3d& vector) {
  const double angle = vector.norm();
  const Eigen::Vector3d axis = vector * (angle < 1e-12 ? 0.5 : std::sin(angle / 2) / angle);
  return {std::cos(angle / 2), axis.x(), axis.y(), axis.z()};
}

Eigen::Quaterniond Power(const Eigen::Quaterniond& rotation, double exponent) {
  return FromRotationVector(exponent * ToRotationVector(rotation));
}

}  // namespace pegbar::solve
