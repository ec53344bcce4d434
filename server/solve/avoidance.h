#ifndef PEGBAR_SERVER_SOLVE_AVOIDANCE_H_
#define PEGBAR_SERVER_SOLVE_AVOIDANCE_H_

#include <Eigen/Core>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "server/solve/least_squares.h"

// Keeps moving points, and the lines between them, out of obstacles.

namespace pegbar::solve {

// All within `radius` of a box. A ball's box has no size.
struct Obstacle {
  Eigen::Vector3d center = Eigen::Vector3d::Zero();
  Eigen::Vector3d half_size = Eigen::Vector3d::Zero();
  double radius = 0;
};

// Points on each of some samples, which are numbered sample · stride + point.
struct Swarm {
  std::vector<double> times;
  int stride = 1;
  int solid = 1;  // Only so many of each sample's collide.
  std::vector<std::pair<int, int>> bones;
  std::vector<double> clearances;  // For each point on each sample.
  std::vector<double> floors;      // For each sample, or empty.
  Eigen::Vector3d up = Eigen::Vector3d::UnitY();
  // Going round an obstacle's side counts as so many times further than going over or under.
  double sideways_cost = 1;
  double size = 1;  // A length that is typical of the problem.
  double tolerance = 0;
};

class Avoidance {
 public:
  using Points = std::span<const Eigen::Vector3d>;
  // Adds the derivatives of `direction` · a point.
  using AddSlope = std::function<void(int point, const Eigen::Vector3d& direction, Slope&)>;

  Avoidance(std::vector<Obstacle> obstacles, Swarm swarm)
      : obstacles_(std::move(obstacles)), swarm_(std::move(swarm)), ways_(obstacles_.size()) {}

  // For the obstacles and the floor.
  void AddTerms(Points points, const AddSlope& add_slope, Terms& terms) const;

  // Solves a problem that has those terms. The nearest way out of a thin wall is no way past it, so
  // this first solves without obstacles and then leads what hits them round one side. The last
  // solve starts at `firm_penalty`, or higher if it could otherwise slip back through.
  Minimum Solve(const LeastSquares& problem, MinimizeOptions options, double firm_penalty,
                const std::function<Points(const Eigen::VectorXd&)>& place,
                Eigen::VectorXd& unknowns);

 private:
  // The line between two points, or one point.
  struct Stroke {
    int from;
    int to;
  };
  // A point on a stroke that must pass an obstacle on its chosen side.
  struct Guide {
    int obstacle;
    Stroke stroke;
    double along;
  };

  template <typename Visit>
  void ForEachStroke(const Visit& visit) const;
  double ClearanceOf(const Stroke& stroke) const;
  double TimeOf(const Stroke& stroke) const { return swarm_.times[stroke.from / swarm_.stride]; }
  // How far the guide's point has still to go in a direction.
  double DepthOf(const Guide& guide, const Eigen::Vector3d& way, Points points) const;
  Eigen::Vector3d TravelAt(int sample, Points points) const;
  Eigen::Vector3d ChooseWay(std::span<const Guide> hits, Points points) const;
  // False if nothing hits.
  bool AddGuides(Points points);
  // At which going through the thinnest obstacle in the way is dearer than a detour of this cost.
  double PenaltyToHold(double cost) const;

  std::vector<Obstacle> obstacles_;
  Swarm swarm_;
  bool guided_ = false;
  std::vector<std::optional<Eigen::Vector3d>> ways_;  // For each obstacle, the side to pass on.
  std::vector<Guide> guides_;
};

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_AVOIDANCE_H_
