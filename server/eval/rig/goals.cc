#include "server/eval/rig/goals.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "server/model/rig.h"
#include "server/solve/rotation.h"

namespace pegbar::eval {
namespace {

using Eigen::Matrix3d;
using Eigen::Vector3d;
using Code = RigOp::Code;

constexpr int kMostRows = 3 * model::kMaxRigGoals;
using Errors = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, kMostRows, 1>;
using System = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kMostRows, kMostRows>;

// As shares of the chains' length, or in radians.
constexpr double kMet = 1e-6;
// A straight chain cannot get shorter by small steps. If its first would be under this share of
// what is usual, each joint is bent a little instead.
constexpr double kStuck = 0.01;
constexpr double kNudge = 0.1;

Vector3d PointOf(const RigGoal& goal, int target, Bones& bones) {
  const RigValue& world = bones.World(goal.op->bones[target]);
  const bool offset = target == 0 && goal.op->code == Code::kGoalTogether;
  return offset ? world.Apply(goal.value->vector) : world.vector;
}

Vector3d Apart(const RigGoal& goal, Bones& bones) {
  return PointOf(goal, 0, bones) - PointOf(goal, 1, bones);
}

// How its first target would have to move or turn.
Vector3d MissOf(const RigGoal& goal, Bones& bones) {
  if (goal.op->code == Code::kGoalPosition) return goal.value->vector - PointOf(goal, 0, bones);
  if (goal.op->code == Code::kGoalRotation) {
    return solve::ToRotationVector(goal.value->rotation *
                                   bones.World(goal.op->bones[0]).rotation.conjugate());
  }
  const Vector3d apart = Apart(goal, bones);
  if (goal.op->code == Code::kGoalTogether) return -apart;
  return goal.value->number() * apart.normalized() - apart;
}

// A turn is a rotation vector in the space of the joint's transform.
Matrix3d SlopeOf(const RigGoal& goal, const SolvedJoint& joint, const RigValue& space,
                 Bones& bones) {
  const uint32_t moves = joint.moves >> 2 * goal.position & 3;
  if (moves == 0) return Matrix3d::Zero();
  if (goal.op->code == Code::kGoalRotation) return space.rotation.toRotationMatrix();
  const Vector3d pivot = bones.World(joint.bone).vector;
  Vector3d lever = Vector3d::Zero();
  if (moves & 1) lever += PointOf(goal, 0, bones) - pivot;
  if (moves & 2) lever -= PointOf(goal, 1, bones) - pivot;
  lever = space.linear.inverse() * lever;
  Matrix3d slope;
  for (int axis = 0; axis < 3; ++axis)
    slope.col(axis) = space.linear * Vector3d::Unit(axis).cross(lever);
  if (goal.op->code != Code::kGoalDistance) return slope;
  const Vector3d along = Apart(goal, bones).normalized();
  return along * (along.transpose() * slope);
}

double LengthOf(std::span<const SolvedJoint> joints, Bones& bones) {
  double length = 0;
  for (const SolvedJoint& joint : joints) {
    if (!joint.inner) continue;
    length +=
        (bones.World(joint.bone).vector - bones.World(bones.ParentOf(joint.bone)).vector).norm();
  }
  return length > 0 ? length : 1;
}

// One step's equations.
class Step {
 public:
  Step(std::span<const SolvedJoint> joints, std::span<const RigGoal> goals, double length,
       std::span<Matrix3d> slopes, Bones& bones)
      : joints_(joints), goals_(goals), slopes_(slopes), bones_(bones), errors_(3 * goals.size()) {
    for (size_t g = 0; g < goals.size(); ++g) {
      const bool turns = goals[g].op->code == Code::kGoalRotation;
      scales_[g] = std::sqrt(goals[g].weight) / (turns ? 1 : length);
      Of(errors_, g) = scales_[g] * MissOf(goals[g], bones);
    }
  }

  // Or cannot be, as it is not finite.
  bool IsMet() const { return !(errors_.norm() > kMet); }

  void Find(bool first, std::span<Vector3d> turns) {
    System system = System::Zero(errors_.size(), errors_.size());
    double reach = 0;
    double gradient = 0;
    for (size_t j = 0; j < joints_.size(); ++j) {
      reach += AddJoint(j, system);
      gradient += TurnOf(j, errors_).squaredNorm();
    }
    // In step with the error, this keeps a chain steady when its goal is out of reach.
    const double damping = reach * errors_.norm();
    if (first && std::sqrt(gradient) < kStuck * damping) return Nudge(turns);
    system.diagonal().array() += damping + 1e-12;
    const Errors forces = Eigen::LLT<System>(system).solve(errors_);
    for (size_t j = 0; j < joints_.size(); ++j) turns[j] = TurnOf(j, forces);
  }

 private:
  static Eigen::Map<Vector3d> Of(Errors& rows, size_t goal) {
    return Eigen::Map<Vector3d>(rows.data() + 3 * goal);
  }
  std::span<Matrix3d> SlopesOf(size_t joint) const {
    return slopes_.subspan(joint * goals_.size(), goals_.size());
  }

  // Returns how much a turn of it can do.
  double AddJoint(size_t joint, System& system) {
    const RigValue space = bones_.Space(joints_[joint].bone);
    const std::span<Matrix3d> slopes = SlopesOf(joint);
    double squares = 0;
    for (Eigen::Index g = 0; g < std::ssize(goals_); ++g) {
      slopes[g] = scales_[g] * SlopeOf(goals_[g], joints_[joint], space, bones_);
      if (slopes[g].isZero(0)) continue;
      squares += slopes[g].squaredNorm();
      for (Eigen::Index h = 0; h <= g; ++h)
        system.block<3, 3>(3 * g, 3 * h) += slopes[g] * slopes[h].transpose();
    }
    return std::sqrt(squares / 2);
  }

  Vector3d TurnOf(size_t joint, const Errors& forces) const {
    Vector3d turn = Vector3d::Zero();
    for (size_t g = 0; g < goals_.size(); ++g)
      turn += SlopesOf(joint)[g].transpose() * Vector3d::Map(forces.data() + 3 * g);
    return turn;
  }

  void Nudge(std::span<Vector3d> turns) {
    size_t worst = 0;
    for (size_t g = 1; g < goals_.size(); ++g) {
      if (Of(errors_, g).norm() > Of(errors_, worst).norm()) worst = g;
    }
    const Vector3d axis = Vector3d(Of(errors_, worst)).unitOrthogonal();
    for (size_t j = 0; j < joints_.size(); ++j) {
      turns[j] = kNudge * (bones_.SpaceRotation(joints_[j].bone).conjugate() * axis);
      if (SlopesOf(j)[worst].isZero(kMet)) turns[j].setZero();
    }
  }

  std::span<const SolvedJoint> joints_;
  std::span<const RigGoal> goals_;
  std::span<Matrix3d> slopes_;
  Bones& bones_;
  Errors errors_;
  std::array<double, model::kMaxRigGoals> scales_{};
};

}  // namespace

GoalSolver::GoalSolver(int most_joints)
    : slopes_(static_cast<size_t>(most_joints) * model::kMaxRigGoals), turns_(most_joints) {}

void GoalSolver::Solve(std::span<const SolvedJoint> joints, std::span<const RigGoal> goals,
                       Bones& bones, absl::FunctionRef<void()> limit) {
  limit();
  const double length = LengthOf(joints, bones);
  for (int i = 0; i < kMaxSolveSteps; ++i) {
    Step step(joints, goals, length, slopes_, bones);
    if (step.IsMet()) return;
    step.Find(i == 0, turns_);
    for (size_t j = 0; j < joints.size(); ++j) {
      const int bone = joints[j].bone;
      if (!turns_[j].isZero(0))
        bones.SetRotation(bone, solve::FromRotationVector(turns_[j]) * bones.Local(bone).rotation);
    }
    limit();
  }
}

double GoalSolver::DistanceLeft(std::span<const RigGoal> goals, Bones& bones) {
  double largest = 0;
  for (const RigGoal& goal : goals) {
    if (goal.op->code != Code::kGoalRotation)
      largest = std::max(largest, MissOf(goal, bones).norm());
  }
  return largest;
}

}  // namespace pegbar::eval
