#ifndef PEGBAR_TESTS_SERVER_EVAL_PLAIN_RIG_MATH_H_
#define PEGBAR_TESTS_SERVER_EVAL_PLAIN_RIG_MATH_H_

#include <Eigen/Geometry>
#include <string>
#include <vector>

namespace pegbar::plain {

// A value in a rig.
struct Datum {
  Datum() = default;
  explicit Datum(double number) : count(1), number(number) {}
  explicit Datum(const Eigen::Vector3d& vector) : count(3) { matrix.translation() = vector; }
  explicit Datum(const Eigen::Quaterniond& turn) : count(4), turn(turn.normalized()) {}
  Datum(const Eigen::Vector3d& location, const Eigen::Quaterniond& turn,
        const Eigen::Vector3d& scale);
  static Datum Of(const std::vector<double>& numbers);

  // A number stands for three alike, and a transform for its location.
  Eigen::Vector3d vector() const;
  Datum Inverse() const;

  int count = 10;  // Of the numbers that it is written with.
  double number = 0;
  Eigen::Affine3d matrix = Eigen::Affine3d::Identity();
  Eigen::Quaterniond turn = Eigen::Quaterniond::Identity();
  Eigen::Vector3d scale = Eigen::Vector3d::Ones();
};

// As a math node multiplies.
Datum operator*(const Datum& a, const Datum& b);
Datum Mix(const Datum& a, const Datum& b, double share);
Datum Calculate(const std::string& mode, const std::vector<Datum>& inputs);

// The shortest turn from one direction to another.
Eigen::Quaterniond Arc(const Eigen::Vector3d& from, const Eigen::Vector3d& to);
Eigen::Quaterniond About(const Eigen::Vector3d& axis, double angle);
double TwistOf(const Eigen::Quaterniond& turn, const Eigen::Vector3d& axis);
Eigen::Quaterniond FromAngles(const Eigen::Vector3d& angles);
// Of all the XYZ angles that give it, those nearest to `near`.
Eigen::Vector3d AnglesOf(const Eigen::Quaterniond& turn, const Eigen::Vector3d& near);

}  // namespace pegbar::plain

#endif  // PEGBAR_TESTS_SERVER_EVAL_PLAIN_RIG_MATH_H_
