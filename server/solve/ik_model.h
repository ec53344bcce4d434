#ifndef PEGBAR_SERVER_SOLVE_IK_MODEL_H_
#define PEGBAR_SERVER_SOLVE_IK_MODEL_H_

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "server/solve/ik.h"
#include "server/solve/rotation.h"

// The errors that SolveIk lessens, and their slopes. For ik.cc alone.

namespace pegbar::solve {

// The unknowns. Each IkJoint has three for its turn, and then three for its move.
struct IkState {
  std::vector<Transform> transforms;
  std::vector<Eigen::Vector3d> angles;  // Of those that have limits.
};

// The goals as a function of the unknowns, in lengths of the longest chain.
class IkModel {
 public:
  // The share of the chain's length that an error of one radian counts as.
  static constexpr double kRadian = 0.3;

  IkModel(const Hierarchy& hierarchy, const IkProblem& problem, const Pose& pose)
      : hierarchy_(hierarchy),
        problem_(problem),
        pose_(pose),
        unknown_of_(hierarchy.size(), -1),
        spaces_(hierarchy.size()),
        world_(hierarchy.size()) {
    for (int i = 0; i < joint_count(); ++i) unknown_of_[problem.joints[i].joint] = i;
    std::vector<bool> matters(hierarchy.size());
    for (const IkGoal& goal : problem.goals) {
      for (const int end : {goal.joint, goal.other}) {
        for (int j = end; j >= 0 && !matters[j]; j = hierarchy.parents[j]) matters[j] = true;
      }
      rows_ += (goal.position ? 3 : 0) + (goal.rotation ? 3 : 0);
      heaviest_ = std::max(heaviest_, goal.weight);
    }
    for (int joint = 0; joint < hierarchy.size(); ++joint) {
      if (matters[joint]) joints_.push_back(joint);
    }
    for (const int joint : joints_) Place(joint, pose[joint]);
    for (const IkGoal& goal : problem.goals) {
      length_ = std::max(length_, ChainLength(goal.joint, goal.point));
      if (goal.other >= 0)
        length_ = std::max(length_, ChainLength(goal.other, Eigen::Vector3d::Zero()));
    }
    if (length_ == 0) length_ = 1;
  }

  int joint_count() const { return static_cast<int>(problem_.joints.size()); }
  double length() const { return length_; }
  const Pose& pose() const { return pose_; }
  const Eigen::Affine3d& world(int joint) const { return world_[joint]; }

  // The calls that follow are about this state.
  void Show(const IkState& state) {
    for (const int joint : joints_)
      Place(joint, unknown_of_[joint] < 0 ? pose_[joint] : state.transforms[unknown_of_[joint]]);
  }

  // From the highest joint that may change.
  double ChainLength(int joint, const Eigen::Vector3d& point) const {
    double length = 0;
    double way = (world_[joint].linear() * point).norm();
    for (; joint >= 0; joint = hierarchy_.parents[joint]) {
      if (unknown_of_[joint] >= 0) length = way;
      if (const int parent = hierarchy_.parents[joint]; parent >= 0)
        way += (world_[joint].translation() - world_[parent].translation()).norm();
    }
    return length;
  }

  Eigen::VectorXd Errors() const {
    Eigen::VectorXd errors(rows_);
    int row = 0;
    for (const IkGoal& goal : problem_.goals) {
      if (goal.position) errors.segment<3>(3 * row++) = ShareOf(goal) / length_ * Gap(goal);
      if (goal.rotation) errors.segment<3>(3 * row++) = ShareOf(goal) * kRadian * Turn(goal);
    }
    return errors;
  }

  // By how much each unknown lessens each error.
  Eigen::MatrixXd Jacobian(const IkState& state) const {
    Eigen::MatrixXd jacobian = Eigen::MatrixXd::Zero(rows_, 6 * joint_count());
    int row = 0;
    for (const IkGoal& goal : problem_.goals) {
      const double share = ShareOf(goal);
      if (goal.position) {
        AddPoint(state, goal.joint, goal.point, share, jacobian, row);
        if (goal.other >= 0) AddPoint(state, goal.other, *goal.position, -share, jacobian, row);
        row += 3;
      }
      if (goal.rotation) {
        AddTurn(state, goal.joint, share * kRadian, jacobian, row);
        AddTurn(state, goal.other, -share * kRadian, jacobian, row);
        row += 3;
      }
    }
    return jacobian;
  }

  IkResult Result() const {
    IkResult result;
    result.errors.reserve(problem_.goals.size());
    double worst = 0;
    for (const IkGoal& goal : problem_.goals) {
      const IkError& error = result.errors.emplace_back(
          IkError{goal.position ? Gap(goal).norm() : 0, goal.rotation ? Turn(goal).norm() : 0});
      if (goal.weight <= 0) continue;
      result.residual = std::max(result.residual, error.distance);
      const double miss = std::isnan(error.distance + error.angle)
                              ? std::numeric_limits<double>::infinity()
                              : std::max(error.distance / length_, error.angle);
      if (miss > worst) result.worst_goal = static_cast<int>(result.errors.size()) - 1;
      worst = std::max(worst, miss);
    }
    result.converged = worst <= problem_.tolerance;
    return result;
  }

 private:
  void Place(int joint, const Transform& transform) {
    const int parent = hierarchy_.parents[joint];
    spaces_[joint] = hierarchy_.offsets[joint];
    if (parent >= 0) spaces_[joint] = world_[parent] * spaces_[joint];
    world_[joint] = spaces_[joint] * transform.Matrix();
  }

  double ShareOf(const IkGoal& goal) const {
    return goal.weight > 0 ? std::sqrt(goal.weight / heaviest_) : 0;
  }

  Eigen::Vector3d Gap(const IkGoal& goal) const {
    const Eigen::Vector3d wanted =
        goal.other < 0 ? *goal.position : world_[goal.other] * *goal.position;
    return wanted - world_[goal.joint] * goal.point;
  }

  Eigen::Vector3d Turn(const IkGoal& goal) const {
    const Eigen::Quaterniond wanted =
        goal.other < 0 ? *goal.rotation : RotationOf(world_[goal.other]) * *goal.rotation;
    return ToRotationVector(wanted * RotationOf(world_[goal.joint]).conjugate());
  }

  // Those of its three turns, in the space in which its transform acts.
  Eigen::Matrix3d TurnAxes(const IkState& state, int unknown) const {
    const IkJoint& joint = problem_.joints[unknown];
    if (!joint.limit) return Eigen::Matrix3d::Identity();
    const EulerAxes order = AxesOf(joint.limit->order);
    Eigen::Quaterniond frame = hierarchy_.rest[joint.joint].rotation;
    Eigen::Matrix3d axes;
    for (const int axis : {order.third, order.second, order.first}) {
      axes.col(axis) = frame * Eigen::Vector3d::Unit(axis);
      frame *= FromRotationVector(state.angles[unknown][axis] * Eigen::Vector3d::Unit(axis));
    }
    return axes;
  }

  void AddPoint(const IkState& state, int end, const Eigen::Vector3d& point, double factor,
                Eigen::MatrixXd& jacobian, int row) const {
    const Eigen::Vector3d position = world_[end] * point;
    for (int joint = end; joint >= 0; joint = hierarchy_.parents[joint]) {
      const int unknown = unknown_of_[joint];
      if (unknown < 0) continue;
      const Eigen::Matrix3d space = spaces_[joint].linear();
      const Eigen::Vector3d arm =
          space.inverse() * (position - world_[joint].translation()) / length_;
      if (!arm.allFinite()) continue;
      const Eigen::Matrix3d axes = TurnAxes(state, unknown);
      for (int axis = 0; axis < 3; ++axis)
        jacobian.block<3, 1>(row, 6 * unknown + axis) += factor * space * axes.col(axis).cross(arm);
      jacobian.block<3, 3>(row, 6 * unknown + 3) += factor * space;
    }
  }

  void AddTurn(const IkState& state, int end, double factor, Eigen::MatrixXd& jacobian,
               int row) const {
    for (int joint = end; joint >= 0; joint = hierarchy_.parents[joint]) {
      const int unknown = unknown_of_[joint];
      if (unknown < 0) continue;
      const Eigen::Matrix3d space = AxesOf(spaces_[joint]);
      jacobian.block<3, 3>(row, 6 * unknown) +=
          factor * space.determinant() * space * TurnAxes(state, unknown);
    }
  }

  const Hierarchy& hierarchy_;
  const IkProblem& problem_;
  const Pose& pose_;
  std::vector<int> unknown_of_;
  std::vector<int> joints_;  // Those on which a goal depends.
  std::vector<Eigen::Affine3d> spaces_;
  std::vector<Eigen::Affine3d> world_;
  int rows_ = 0;
  double heaviest_ = 0;
  double length_ = 0;
};

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_IK_MODEL_H_
