#ifndef PEGBAR_SERVER_TOOLS_IK_POINTS_H_
#define PEGBAR_SERVER_TOOLS_IK_POINTS_H_

#include <string_view>
#include <vector>

#include "server/tools/motion/settings.h"

namespace pegbar::tools {

// Any number of points, each as (x, y, z).
inline absl::StatusOr<std::vector<Eigen::Vector3d>> PointsFrom(const Numbers& numbers,
                                                               std::string_view what) {
  constexpr int kMostPoints = 65'536;
  if (numbers.size() % 3 != 0)
    return model::InvalidValue(what, " has ", numbers.size(),
                               " numbers, and needs 3 for each point");
  if (numbers.size() / 3 > kMostPoints)
    return model::LimitExceeded(what, " can have at most ", kMostPoints, " points");
  std::vector<Eigen::Vector3d> points(numbers.size() / 3);
  auto next = numbers.begin();
  for (Eigen::Vector3d& point : points) {
    ASSIGN_OR_RETURN(point, VectorFrom(Numbers(next, next + 3), what));
    next += 3;
  }
  return points;
}

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_IK_POINTS_H_
