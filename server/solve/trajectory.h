#ifndef PEGBAR_SERVER_SOLVE_TRAJECTORY_H_
#define PEGBAR_SERVER_SOLVE_TRAJECTORY_H_

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "server/solve/avoidance.h"
#include "server/solve/least_squares.h"

// The path of a particle with a jet, x″ = thrust + gravity, that has the least ∫|thrust|²dt.

namespace pegbar::solve {

struct Waypoint {
  double time = 0;
  std::optional<Eigen::Vector3d> position;
  std::optional<Eigen::Vector3d> velocity;
  int joint = -1;  // Of a figure, or -1 for its centre of mass.
};

struct TrajectoryProblem {
  std::vector<double> times;  // Ascending, and at least two.
  // Each at one of the times. Together they give two positions, or a position and a velocity.
  std::vector<Waypoint> waypoints;
  Eigen::Vector3d gravity = Eigen::Vector3d::Zero();
  std::optional<double> max_thrust;
  std::vector<Obstacle> obstacles;
  double radius = 0;
  Eigen::Vector3d up = Eigen::Vector3d::UnitY();
  std::optional<double> floor;
};

struct Trajectory {
  std::vector<Eigen::Vector3d> positions;  // At each time.
  double effort = 0;                       // ∫|thrust|²dt.
  double peak_thrust = 0;
  double peak_time = 0;
  Minimum minimum;
};

Trajectory FindTrajectory(const TrajectoryProblem& problem, const KeepGoing& keep_going = {});

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_TRAJECTORY_H_
