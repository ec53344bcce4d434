#ifndef PEGBAR_SERVER_SOLVE_POINT_SPLINE_H_
#define PEGBAR_SERVER_SOLVE_POINT_SPLINE_H_

#include <Eigen/Core>
#include <vector>

namespace pegbar::solve {

// A smooth curve through points. It rests between two that are equal, and has no corner where it
// ends as it begins.
class PointSpline {
 public:
  // At least one point, and for each a time. Times rise.
  PointSpline(std::vector<Eigen::Vector3d> points, std::vector<double> times);

  // It holds its ends.
  Eigen::Vector3d At(double time) const;

  // The places at these shares, from 0 to 1, of the length of the curve through the points.
  static std::vector<Eigen::Vector3d> AtEvenSpeed(std::vector<Eigen::Vector3d> points,
                                                  const std::vector<double>& shares);

 private:
  std::vector<Eigen::Vector3d> points_;
  std::vector<double> times_;
  std::vector<Eigen::Vector3d> slopes_;
};

// The length along a polyline up to each of its points.
std::vector<double> LengthsAlong(const std::vector<Eigen::Vector3d>& points);

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_POINT_SPLINE_H_
