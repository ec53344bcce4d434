#include "tests/server/eval/plain/value.h"

#include <cmath>

#include "server/solve/rotation.h"

namespace pegbar::plain {

using model::Role;

std::string NameOf(const model::Path& path) {
  return IsRotation(path.role) ? TransformPath(path.Owner(), Role::kQuaternion) : path.property;
}

solve::EulerOrder OrderOf(v1::RotationMode mode) {
  const bool is_euler = mode >= v1::ROTATION_MODE_XYZ && mode <= v1::ROTATION_MODE_ZYX;
  return is_euler ? static_cast<solve::EulerOrder>(mode) : solve::EulerOrder::kXyz;
}

Eigen::Quaterniond ToTurn(Role role, solve::EulerOrder order, const std::vector<double>& numbers) {
  if (role == Role::kEuler) return solve::FromEuler(Eigen::Vector3d(numbers.data()), order);
  if (role == Role::kAxisAngle) return solve::FromAxisAngle(Eigen::Vector4d(numbers.data()));
  return solve::Normalized({numbers[0], numbers[1], numbers[2], numbers[3]});
}

std::vector<double> ToNumbers(Role role, solve::EulerOrder order, const Value& value) {
  const auto list = [](const auto& vector) { return std::vector(vector.begin(), vector.end()); };
  if (role == Role::kEuler) return list(solve::NearestEuler(value.turn, order, value.angles));
  if (role == Role::kAxisAngle) return list(solve::ToAxisAngle(value.turn));
  return {value.turn.w(), value.turn.x(), value.turn.y(), value.turn.z()};
}

Value Turned(const Property& property, Value value) {
  value.numbers = ToNumbers(property.path.role, property.order, value);
  return value;
}

Value Written(const Property& property, Value value) {
  if (!IsRotation(property.path.role)) return value;
  value.turn = ToTurn(property.path.role, property.order, value.numbers);
  if (property.path.role == Role::kEuler) value.angles = Eigen::Vector3d(value.numbers.data());
  return value;
}

double Rounding::Number(double number) {
  if (!is_on_) return number;
  constexpr double kReach = 2 * std::numeric_limits<float>::epsilon();
  return number +
         std::uniform_real_distribution(-kReach, kReach)(random_) * std::max(1.0, std::abs(number));
}

double Rounding::Weight(double weight) {
  return std::fmod(weight * 1024, 1) == 0 ? weight : std::clamp(Number(weight), 0.0, 1.0);
}

Value Rounding::Whole(const Property& property, Value value) {
  if (!is_on_ || property.kind == Kind::kDiscrete) return value;
  for (double& number : value.numbers) number = Number(number);
  for (double& number : value.turn.coeffs()) number = Number(number);
  value.turn.normalize();
  return value;
}

}  // namespace pegbar::plain
