#include "tests/server/eval/plain/rig_math.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

namespace pegbar::plain {
namespace {

using Eigen::Quaterniond;
using Eigen::Vector3d;
using std::numbers::pi;

Datum Finite(double number) { return Datum(std::isfinite(number) ? number : 0); }

// Component by component. It is a number if the two are.
template <typename Operation>
Datum Each(const Datum& a, const Datum& b, const Operation& operation) {
  Vector3d result;
  for (int c = 0; c < 3; ++c) result[c] = Finite(operation(a.vector()[c], b.vector()[c])).number;
  return a.count == 1 && b.count == 1 ? Datum(result[0]) : Datum(result);
}

Datum Pole(const std::vector<Datum>& in) {
  const Vector3d upper = in[1].vector() - in[0].vector();
  const Vector3d lower = in[2].vector() - in[1].vector();
  const Vector3d along = (upper + lower).normalized();
  Vector3d out = upper - upper.dot(along) * along;
  if (upper.normalized().cross(lower.normalized()).norm() <= 1e-4)
    out = along.cross(in.size() == 4 ? in[3].vector() : along.unitOrthogonal());
  return Datum(Vector3d(in[1].vector() + out.normalized() * (upper.norm() + lower.norm()) / 2));
}

}  // namespace

Datum::Datum(const Vector3d& location, const Quaterniond& turn, const Vector3d& scale)
    : turn(turn.normalized()), scale(scale) {
  matrix.fromPositionOrientationScale(location, this->turn, scale);
}

Datum Datum::Of(const std::vector<double>& n) {
  if (n.size() == 1) return Datum(n[0]);
  if (n.size() == 3) return Datum(Vector3d(n[0], n[1], n[2]));
  if (n.size() == 4) return Datum(Quaterniond(n[0], n[1], n[2], n[3]));
  return {{n[0], n[1], n[2]}, {n[3], n[4], n[5], n[6]}, {n[7], n[8], n[9]}};
}

Vector3d Datum::vector() const {
  return count == 1 ? Vector3d(number, number, number) : Vector3d(matrix.translation());
}

Datum Datum::Inverse() const {
  Datum inverse = *this;
  inverse.matrix = matrix.inverse();
  inverse.turn = turn.inverse();
  inverse.scale = scale.cwiseInverse();
  return inverse;
}

Datum operator*(const Datum& a, const Datum& b) {
  if (a.count <= 3) return Each(a, b, std::multiplies());
  if (b.count == 3) return Datum(a.count == 4 ? a.turn * b.vector() : a.matrix * b.vector());
  if (a.count == 4 || b.count == 4) return Datum(a.turn * b.turn);
  Datum product;
  product.matrix = a.matrix * b.matrix;
  product.turn = a.turn * b.turn;
  product.scale = a.scale.cwiseProduct(b.scale);
  return product;
}

Datum Mix(const Datum& a, const Datum& b, double share) {
  const auto mix = [&](double x, double y) { return (1 - share) * x + share * y; };
  if (a.count <= 3) return Each(a, b, mix);
  const Eigen::AngleAxisd between(a.turn.inverse() * b.turn);
  const Quaterniond turn = a.turn * About(between.axis(), share * between.angle());
  if (a.count == 4) return Datum(turn);
  return {Each(a, b, mix).vector(), turn, Each(Datum(a.scale), Datum(b.scale), mix).vector()};
}

Datum Calculate(const std::string& mode, const std::vector<Datum>& in) {
  const Datum& a = in.front();
  const Datum& b = in[std::min<size_t>(1, in.size() - 1)];
  const Datum& c = in.back();
  const Vector3d u = a.vector();
  const Vector3d v = b.vector();
  if (mode == "add") return Each(a, b, std::plus());
  if (mode == "subtract") return Each(a, b, std::minus());
  if (mode == "multiply") return a * b;
  if (mode == "divide") return Each(a, b, std::divides());
  if (mode == "minimum") return Each(a, b, std::ranges::min);
  if (mode == "maximum") return Each(a, b, std::ranges::max);
  if (mode == "clamp") return Each(Each(a, b, std::ranges::max), c, std::ranges::min);
  if (mode == "absolute") return Each(a, Datum(-1) * a, std::ranges::max);
  if (mode == "power") return Finite(std::pow(a.number, b.number));
  if (mode == "sine") return Datum(std::sin(a.number));
  if (mode == "cosine") return Datum(std::cos(a.number));
  if (mode == "arctangent") return Datum(std::atan2(a.number, b.number));
  if (mode == "less") return Each(a, b, std::less());
  if (mode == "greater") return Each(a, b, std::greater());
  if (mode == "mix") return Mix(a, b, c.number);
  if (mode == "length") return Datum(u.norm());
  if (mode == "distance") return Datum((u - v).norm());
  if (mode == "dot") return Datum(u.dot(v));
  if (mode == "cross") return Datum(u.cross(v));
  if (mode == "normalize") return Datum(u.normalized());
  if (mode == "angle") return Datum(Eigen::AngleAxisd(Arc(u, v)).angle());
  if (mode == "x" || mode == "y" || mode == "z") return Datum(u[mode[0] - 'x']);
  if (mode == "vector") return Datum(Vector3d(a.number, b.number, c.number));
  if (mode == "location") return Datum(u);
  if (mode == "rotation") return Datum(a.turn);
  if (mode == "scale") return Datum(a.scale);
  if (mode == "transform") return {u, b.turn, c.vector()};
  if (mode == "turn") return Datum(About(u, b.number));
  if (mode == "twist") return Datum(TwistOf(a.turn, v));
  if (mode == "from_euler") return Datum(FromAngles(u));
  if (mode == "to_euler") return Datum(AnglesOf(a.turn, Vector3d::Zero()));
  if (mode == "invert") return a.Inverse();
  if (mode == "relative") return b.Inverse() * a;
  if (mode == "pole") return Pole(in);
  throw std::invalid_argument(mode);
}

Quaterniond About(const Vector3d& axis, double angle) {
  if (axis.isZero(0)) return Quaterniond::Identity();
  return Quaterniond(Eigen::AngleAxisd(angle, axis.normalized()));
}

Quaterniond Arc(const Vector3d& from, const Vector3d& to) {
  return About(from.cross(to), std::atan2(from.cross(to).norm(), from.dot(to)));
}

double TwistOf(const Quaterniond& turn, const Vector3d& axis) {
  return 2 * std::atan(turn.vec().dot(axis.normalized()) / turn.w());
}

Quaterniond FromAngles(const Vector3d& angles) {
  return About({0, 0, 1}, angles.z()) * About({0, 1, 0}, angles.y()) * About({1, 0, 0}, angles.x());
}

Vector3d AnglesOf(const Quaterniond& turn, const Vector3d& near) {
  const Eigen::Matrix3d m = turn.toRotationMatrix();
  Vector3d one(std::atan2(m(2, 1), m(2, 2)), -std::asin(std::clamp(m(2, 0), -1.0, 1.0)),
               std::atan2(m(1, 0), m(0, 0)));
  Vector3d other(one.x() + pi, pi - one.y(), one.z() + pi);
  for (int c = 0; c < 3; ++c) {
    for (Vector3d* each : {&one, &other})
      (*each)[c] = near[c] + std::remainder((*each)[c] - near[c], 2 * pi);
  }
  return (one - near).norm() <= (other - near).norm() ? one : other;
}

}  // namespace pegbar::plain
