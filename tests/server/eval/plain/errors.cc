#include "tests/server/eval/plain/errors.h"

#include <Eigen/Geometry>
#include <cmath>
#include <stdexcept>

namespace pegbar::plain {
namespace {

using Matrix = Eigen::Matrix<double, 3, 4, Eigen::RowMajor>;

// Unlike std::max, it keeps a NaN.
double Worse(double a, double b) { return std::isnan(a) || a > b ? a : b; }

std::vector<double> MatrixErrors(std::span<const double> expected, std::span<const double> pose) {
  Eigen::AlignedBox3d box(Eigen::Vector3d::Zero());
  for (size_t at = 0; at < pose.size(); at += 12) box.extend(Matrix(&expected[at]).col(3));
  std::vector<double> errors;
  for (size_t at = 0; at < pose.size(); at += 12) {
    const Matrix right(&expected[at]);
    const Matrix apart = Matrix(&pose[at]) - right;
    double& worst = errors.emplace_back();
    for (int column = 0; column < 4; ++column) {
      const double size = column == 3 ? box.diagonal().norm() : right.col(column).norm();
      worst = Worse(worst, apart.col(column).norm() / std::max(1.0, size));
    }
  }
  return errors;
}

}  // namespace

std::vector<double> Errors(const v1::PoseLayout& layout, std::span<const double> expected,
                           std::span<const double> pose) {
  if (expected.size() != pose.size()) throw std::runtime_error("the poses differ in size");
  if (layout.format() != v1::POSE_FORMAT_PROPERTY_VALUES) return MatrixErrors(expected, pose);
  std::vector<double> errors;
  size_t at = 0;
  for (const int width : layout.widths()) {
    double& worst = errors.emplace_back();
    for (int c = 0; c < width; ++c, ++at) {
      worst =
          Worse(worst, std::abs(pose[at] - expected[at]) / std::max(1.0, std::abs(expected[at])));
    }
  }
  return errors;
}

}  // namespace pegbar::plain
