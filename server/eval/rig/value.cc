#include "server/eval/rig/value.h"

#include <cmath>

#include "server/solve/rotation.h"

namespace pegbar::eval {
namespace {

using Eigen::Quaterniond;
using Eigen::Vector3d;
using Inputs = std::span<const RigValue* const>;
using enum model::RigMath;

Quaterniond RotationFrom(const double* wxyz) {
  const Eigen::Vector4d unit = Eigen::Vector4d::Map(wxyz).stableNormalized();
  return {unit[0], unit[1], unit[2], unit[3]};
}

// As far out from the middle of a limb as its bones are long, on the side to which it points.
Vector3d PoleOf(const Vector3d& root, const Vector3d& middle, const Vector3d& end,
                const RigValue* hinge) {
  constexpr double kStraight = 1e-4;
  const Vector3d upper = middle - root;
  const Vector3d lower = end - middle;
  const Vector3d along = (end - root).normalized();
  Vector3d normal = upper.normalized().cross(lower.normalized());
  if (normal.norm() <= kStraight) normal = hinge ? hinge->vector : along.unitOrthogonal();
  return middle + (upper.norm() + lower.norm()) / 2 * along.cross(normal).normalized();
}

double NumberFrom(model::RigMath operation, Inputs in) {
  const Vector3d& a = in[0]->vector;
  const Vector3d& b = (in[1] ? in[1] : in[0])->vector;
  switch (operation) {
    case kPower:
      return std::pow(a.x(), b.x());
    case kSine:
      return std::sin(a.x());
    case kCosine:
      return std::cos(a.x());
    case kArctangent:
      return std::atan2(a.x(), b.x());
    case kLess:
      return a.x() < b.x() ? 1 : 0;
    case kGreater:
      return a.x() > b.x() ? 1 : 0;
    case kLength:
      return a.norm();
    case kDistance:
      return (a - b).norm();
    case kDot:
      return a.dot(b);
    case kAngle:
      return std::atan2(a.cross(b).norm(), a.dot(b) + 0.0);
    case kTwist:
      return solve::HeadingOf(in[0]->rotation, b.normalized());
    case kX:
      return a.x();
    case kY:
      return a.y();
    default:
      return a.z();
  }
}

Vector3d VectorFrom(model::RigMath operation, Inputs in) {
  const Vector3d& a = in[0]->vector;
  const Vector3d& b = (in[1] ? in[1] : in[0])->vector;
  switch (operation) {
    case kAdd:
      return a + b;
    case kSubtract:
      return a - b;
    case kMultiply:
      return a.cwiseProduct(b);
    case kDivide:
      return a.cwiseQuotient(b);
    case kMinimum:
      return a.cwiseMin(b);
    case kMaximum:
      return a.cwiseMax(b);
    case kClamp:
      return a.cwiseMax(b).cwiseMin(in[2]->vector);
    case kAbsolute:
      return a.cwiseAbs();
    case kMix:
      return a + in[2]->number() * (b - a);
    case kCross:
      return a.cross(b);
    case kNormalize:
      return a.normalized();
    case kVector:
      return {a.x(), b.x(), in[2]->number()};
    case kLocation:
      return a;
    case kScale:
      return in[0]->scale;
    case kToEuler:
      return solve::NearestEuler(in[0]->rotation, solve::EulerOrder::kXyz, Vector3d::Zero());
    case kPole:
      return PoleOf(a, b, in[2]->vector, in[3]);
    case kRotateVector:
      return in[0]->rotation * b;
    case kTransformPoint:
      return in[0]->Apply(b);
    case kTransformDirection:
      return in[0]->linear * b;
    case kRelativePoint:
      return in[1]->Undo(a);
    default:
      return Vector3d::Constant(NumberFrom(operation, in));
  }
}

Quaterniond RotationFrom(model::RigMath operation, Inputs in) {
  const Quaterniond& a = in[0]->rotation;
  switch (operation) {
    case kTurn:
      return solve::FromRotationVector(in[1]->number() * in[0]->vector.normalized());
    case kFromEuler:
      return solve::FromEuler(in[0]->vector, solve::EulerOrder::kXyz);
    case kMultiplyRotations:
      return a * in[1]->rotation;
    case kRelativeRotation:
      return in[1]->rotation.conjugate() * a;
    case kInvertRotation:
      return a.conjugate();
    case kMixRotations:
      return a * solve::Power(a.conjugate() * in[1]->rotation, in[2]->number());
    default:
      return a;
  }
}

RigValue Inverse(const RigValue& transform) {
  const Eigen::Matrix3d linear = transform.linear.inverse();
  return {-(linear * transform.vector), transform.rotation.conjugate(),
          transform.scale.cwiseInverse(), linear};
}

RigValue TransformFrom(model::RigMath operation, Inputs in) {
  const RigValue& a = *in[0];
  if (operation == kInvertTransform) return Inverse(a);
  const RigValue& b = *in[1];
  if (operation == kMultiplyTransforms) return a * b;
  if (operation == kRelativeTransform) return Inverse(b) * a;
  if (operation == kTransform) return RigValue::Of({a.vector, b.rotation, in[2]->vector});
  return RigValue::Of(solve::Mix({a.vector, a.rotation, a.scale}, {b.vector, b.rotation, b.scale},
                                 in[2]->number()));
}

}  // namespace

RigValue RigValue::Of(std::span<const double> numbers) {
  switch (model::RigTypeOf(static_cast<int>(numbers.size()))) {
    case model::RigType::kNumber:
      return {Vector3d::Constant(numbers[0])};
    case model::RigType::kVector:
      return {Vector3d::Map(numbers.data())};
    case model::RigType::kRotation:
      return {.rotation = RotationFrom(numbers.data())};
    default:
      return Of(
          {Vector3d::Map(numbers.data()), RotationFrom(&numbers[3]), Vector3d::Map(&numbers[7])});
  }
}

RigValue RigValue::OfMatrix(const float* rows) {
  Eigen::Affine3d matrix = Eigen::Affine3d::Identity();
  matrix.affine() = Eigen::Matrix<float, 3, 4, Eigen::RowMajor>::Map(rows).cast<double>();
  Vector3d scale = matrix.linear().colwise().norm();
  if (matrix.linear().determinant() < 0) scale.x() *= -1;
  return {matrix.translation(), solve::RotationOf(matrix), scale, matrix.linear()};
}

void Calculate(model::RigMath operation, Inputs inputs, RigValue& out) {
  if (operation >= kTransform) {
    out = TransformFrom(operation, inputs);
  } else if (operation >= kRotation) {
    out.rotation = RotationFrom(operation, inputs);
  } else {
    out.vector = VectorFrom(operation, inputs);
    for (double& number : out.vector) {
      if (!std::isfinite(number)) number = 0;
    }
  }
}

Quaterniond TurnBetween(const Vector3d& from, const Vector3d& to, const Vector3d& axis) {
  constexpr double kOpposite = 1e-14;
  const double lengths = std::sqrt(from.squaredNorm() * to.squaredNorm());
  if (lengths == 0) return Quaterniond::Identity();
  Quaterniond turn;
  turn.w() = lengths + from.dot(to);
  turn.vec() = from.cross(to);
  if (turn.w() < kOpposite * lengths) {
    turn.vec() = from.cross(axis).cross(from);
    if (turn.vec().isZero(0)) turn.vec() = from.unitOrthogonal();
    turn.w() = 0;
  }
  return turn.normalized();
}

}  // namespace pegbar::eval
