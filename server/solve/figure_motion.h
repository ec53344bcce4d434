#ifndef PEGBAR_SERVER_SOLVE_FIGURE_MOTION_H_
#define PEGBAR_SERVER_SOLVE_FIGURE_MOTION_H_

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "server/solve/puppet.h"
#include "server/solve/trajectory.h"

// Changes a figure's motion so that it obeys physics and meets constraints, with little change of
// pose and little force.

namespace pegbar::solve {

struct FigureSample {
  double time = 0;
  Pose pose;
  // How far the ground under it has moved. In flight it is only a first guess.
  Eigen::Vector3d shift = Eigen::Vector3d::Zero();
  // The turn of the carrier that costs least, as a rotation vector in the world.
  Eigen::Vector3d lean = Eigen::Vector3d::Zero();
  double tuck = 0;           // How much more the knees bend in the pose that costs least.
  int flight = -1;           // Counted from 0, or -1 on the ground.
  std::vector<int> planted;  // Feet, which follow `pose` and `shift`.
  double floor = 0;
};

struct FigureProblem {
  Hierarchy hierarchy;
  int carrier = 0;  // All other joints here hang from it.
  std::vector<Freedom> freedoms;
  std::vector<Segment> body;
  std::vector<Segment> loads;  // The motion was made without them.
  double size = 1;             // About its height.

  std::vector<FigureSample> samples;  // At least three.
  std::vector<Waypoint> waypoints;
  std::vector<Obstacle> obstacles;
  Eigen::Vector3d up = Eigen::Vector3d::UnitY();
  Eigen::Vector3d gravity = Eigen::Vector3d::Zero();
  double earth_gravity = 1;  // The scale of accelerations, even where there is no gravity.
  // The height of the floor in the motion as it was.
  double old_floor = 0;
  // Nothing may be under the floor, even where it was.
  bool floor_is_firm = false;
  std::optional<double> max_push;  // The ground's force over all the mass.
};

struct FigureMotion {
  std::vector<double> times;
  std::vector<Pose> poses;
  Eigen::VectorXd unknowns;  // As in Puppet.
  double effort = 0;         // ∫|push|²dt.
  double peak_push = 0;
  double peak_time = 0;
  Minimum minimum;
};

// Solves roughly, on about 30 samples a second.
FigureMotion SketchFigure(const FigureProblem& problem, const KeepGoing& keep_going = {});

// Solves on every sample, from a sketch.
FigureMotion FinishFigure(const FigureProblem& problem, const FigureMotion& sketch,
                          const KeepGoing& keep_going = {});

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_FIGURE_MOTION_H_
