#ifndef PEGBAR_SERVER_SOLVE_IK_H_
#define PEGBAR_SERVER_SOLVE_IK_H_

#include <Eigen/Geometry>
#include <optional>
#include <vector>

#include "server/solve/euler_order.h"
#include "server/solve/kinematics.h"

// Inverse kinematics of any chains, by damped least squares.

namespace pegbar::solve {

// A joint's rotation is its rest rotation times these Euler angles. Equal ends lock an axis, and
// ends a whole turn apart leave it free.
struct IkLimit {
  Eigen::Vector3d min = Eigen::Vector3d::Zero();
  Eigen::Vector3d max = Eigen::Vector3d::Zero();
  EulerOrder order = EulerOrder::kXyz;

  // Those of a turn from rest, which lie within the limit if any do.
  Eigen::Vector3d AnglesOf(const Eigen::Quaterniond& turn) const;
  // A turn from rest, brought within the limit.
  Eigen::Quaterniond Clamp(const Eigen::Quaterniond& turn) const;
};

// A joint that the solver may change. Each is listed once.
struct IkJoint {
  int joint = 0;
  std::optional<IkLimit> limit;
  // Above 0. A stiffer joint does less of the work.
  double stiffness = 1;
  bool turns = true;
  bool moves = false;
};

struct IkGoal {
  int joint = 0;
  // Where `point` is to be, and the rotation that the joint is to have, as RotationOf gives it.
  std::optional<Eigen::Vector3d> position;
  std::optional<Eigen::Quaterniond> rotation;
  // In the joint's own space.
  Eigen::Vector3d point = Eigen::Vector3d::Zero();
  // The joint in whose space `position` and `rotation` are, or -1 for the world. Both then work to
  // meet the goal, so two hands stay together.
  int other = -1;
  // It multiplies the squared error. A goal with 0 is left out.
  double weight = 1;
};

struct IkProblem {
  std::vector<IkJoint> joints;
  std::vector<IkGoal> goals;
  // What counts as met: a share of the longest chain's length, and radians.
  double tolerance = 1e-5;
  // For each descent, of which a solve has a few.
  int max_iterations = 100;
  // How often to start again from a seeded random pose if the goals are not met. That gets round
  // limits, but may jump, so leave it 0 with a warm start.
  int restarts = 0;
};

struct IkError {
  double distance = 0;
  double angle = 0;
};

struct IkResult {
  bool converged = false;
  // The largest distance left, and the goal that is furthest from being met.
  double residual = 0;
  int worst_goal = 0;
  int iterations = 0;
  std::vector<IkError> errors;  // For each goal.
};

// Changes `pose` as little as it can to meet the goals, or to come nearest. Limits always hold.
// `warm_start`, such as the solution for the frame before, is where the search begins, and keeps a
// series of solutions on one branch. The result depends on nothing but the arguments.
IkResult SolveIk(const Hierarchy& hierarchy, const IkProblem& problem, Pose& pose,
                 const Pose* warm_start = nullptr);

// How far a pose is from the goals.
IkResult MeasureIk(const Hierarchy& hierarchy, const IkProblem& problem, const Pose& pose);

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_IK_H_
