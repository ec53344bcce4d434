#ifndef PEGBAR_SERVER_EVAL_RIG_GOALS_H_
#define PEGBAR_SERVER_EVAL_RIG_GOALS_H_

#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/eval/rig/bones.h"

namespace pegbar::eval {

inline constexpr int kMaxSolveSteps = 100;

struct RigGoal {
  const RigOp* op;
  const RigValue* value;
  double weight;  // Above 0.
  int position;   // Among the goals of its solve.
};

// Turns joints towards several goals at once, by damped least squares from the pose that they have.
// Each step is a smooth function of the one before, so nearby frames give nearby poses. It
// allocates nothing once it is made.
class GoalSolver {
 public:
  explicit GoalSolver(int most_joints);

  // `limit` is called on the first pose and after each step.
  void Solve(std::span<const SolvedJoint> joints, std::span<const RigGoal> goals, Bones& bones,
             absl::FunctionRef<void()> limit);

  // The largest by which a position or distance is missed.
  static double DistanceLeft(std::span<const RigGoal> goals, Bones& bones);

 private:
  // For each joint and goal: how a turn of the joint changes what the goal measures.
  std::vector<Eigen::Matrix3d> slopes_;
  std::vector<Eigen::Vector3d> turns_;
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_RIG_GOALS_H_
