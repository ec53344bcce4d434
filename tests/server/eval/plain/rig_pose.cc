#include "tests/server/eval/plain/rig_pose.h"

#include <Eigen/LU>
#include <numbers>
#include <set>

namespace pegbar::plain {
namespace {

using Eigen::MatrixXd;
using Eigen::Quaterniond;
using Eigen::Vector3d;
using Goal = RigPose::Goal;

Vector3d Across(const Vector3d& vector, const Vector3d& axis) {
  return vector.normalized() - vector.normalized().dot(axis) * axis;
}

Vector3d AsVector(const Quaterniond& turn) {
  const Eigen::AngleAxisd about(turn);
  return about.angle() * about.axis();
}

// How far a goal's measure has gone from one pose to another.
Vector3d Progress(const Goal& goal, const RigPose& from, const RigPose& to) {
  const std::string& first = goal.targets.front();
  if (goal.mode == "rotation")
    return AsVector(to.World(first).turn * from.World(first).turn.inverse());
  if (goal.mode != "distance") return from.Miss(goal) - to.Miss(goal);
  const auto apart = [&](const RigPose& pose) -> Vector3d {
    return pose.World(first).vector() - pose.World(goal.targets.back()).vector();
  };
  return apart(from).normalized() * (apart(to).norm() - apart(from).norm());
}

// By finite differences.
MatrixXd Slopes(const RigPose& pose, const std::set<std::string>& turned,
                const std::vector<Goal>& goals, const std::vector<double>& scales) {
  constexpr double kStep = 1e-7;
  MatrixXd slopes(3 * goals.size(), 3 * turned.size());
  RigPose other = pose;
  for (int column = 0; const std::string& joint : turned) {
    for (int axis = 0; axis < 3; ++axis, ++column) {
      other.Turn(joint, About(Vector3d::Unit(axis), kStep) * pose.joints.at(joint).local.turn);
      for (int g = 0; g < std::ssize(goals); ++g)
        slopes.block<3, 1>(3 * g, column) = scales[g] / kStep * Progress(goals[g], pose, other);
    }
    other.joints.at(joint) = pose.joints.at(joint);
  }
  return slopes;
}

}  // namespace

Datum RigPose::Space(const std::string& joint) const {
  return joint.empty() ? Datum() : World(joints.at(joint).parent) * joints.at(joint).offset;
}

std::vector<std::string> RigPose::Chain(const std::string& top, std::string joint) const {
  std::vector<std::string> chain = {joint};
  while (joint != top && !joint.empty())
    chain.insert(chain.begin(), joint = joints.at(joint).parent);
  return joint == top ? chain : std::vector<std::string>();
}

void RigPose::Turn(const std::string& joint, const Quaterniond& local) {
  Datum& old = joints.at(joint).local;
  old = {old.vector(), local, old.scale};
}

void RigPose::BendLimb(const std::vector<std::string>& limb, const Vector3d& target,
                       const std::optional<Vector3d>& pole) {
  const Eigen::Affine3d inward = Space(limb[0]).matrix.inverse();
  const auto place = [&](int i) -> Vector3d { return inward * World(limb[i]).vector(); };
  const Vector3d root = place(0);
  const Vector3d wanted = inward * target - root;
  const Vector3d x = (place(1) - root).normalized();
  const Vector3d lower = place(2) - place(1);
  Vector3d y = Across(lower, x);
  if (y.norm() <= 1e-4 && pole) y = Across(root - inward * *pole, x);
  if (y.norm() <= 1e-4) y = Across(wanted, x);
  y.normalize();
  const Eigen::Matrix3d into_middle = (inward * Space(limb[1]).matrix).linear().inverse();
  const Quaterniond unbent = joints.at(limb[1]).local.turn;
  double straighter = 0;
  double tighter = std::numbers::pi;
  for (int i = 0; i < 30; ++i) {
    const double angle = (straighter + tighter) / 2;
    const Vector3d bent = std::cos(angle) * x + std::sin(angle) * y;
    Turn(limb[1], Arc(into_middle * lower, into_middle * bent) * unbent);
    ((place(2) - root).norm() > wanted.norm() ? straighter : tighter) = angle;
  }
  const Vector3d along = (place(2) - root).normalized();
  Quaterniond swing = Arc(along, wanted);
  if (pole) {
    const Vector3d side = Across(inward * *pole - root, wanted.normalized());
    swing = Arc(swing * along.cross(x.cross(y)), side) * swing;
  }
  Turn(limb[0], swing * joints.at(limb[0]).local.turn);
}

Vector3d RigPose::Miss(const Goal& goal) const {
  const Datum first = World(goal.targets.front());
  if (goal.mode == "position") return goal.value.vector() - first.vector();
  if (goal.mode == "rotation") return AsVector(goal.value.turn * first.turn.inverse());
  const Vector3d second = World(goal.targets.back()).vector();
  if (goal.mode == "together") return second - first.matrix * goal.value.vector();
  const Vector3d apart = first.vector() - second;
  return (goal.value.number - apart.norm()) * apart.normalized();
}

void RigPose::Solve(const std::vector<std::string>& tops, const std::vector<Goal>& all,
                    const std::function<void()>& limit) {
  std::set<std::string> turned;
  std::vector<Goal> goals;
  for (const Goal& goal : all) {
    if (goal.weight > 0) goals.push_back(goal);
    for (const std::string& top : tops) {
      for (const std::string& target : goal.targets) {
        for (const std::string& joint : Chain(top, target)) turned.insert(joint);
      }
    }
  }
  limit();
  double length = 0;
  for (const std::string& joint : turned) {
    const std::string& parent = joints.at(joint).parent;
    if (turned.contains(parent)) length += (World(joint).vector() - World(parent).vector()).norm();
  }
  std::vector<double> scales(goals.size());
  for (size_t g = 0; g < goals.size(); ++g)
    scales[g] =
        std::sqrt(goals[g].weight) / (goals[g].mode == "rotation" || length == 0 ? 1 : length);
  for (int step = 0; step < 100; ++step) {
    MatrixXd errors(3, goals.size());
    for (int g = 0; g < std::ssize(goals); ++g) errors.col(g) = scales[g] * Miss(goals[g]);
    if (errors.norm() <= 1e-6) return;
    const MatrixXd slopes = Slopes(*this, turned, goals, scales);
    double damping = 0;
    for (int j = 0; j < std::ssize(turned); ++j)
      damping += errors.norm() * slopes.middleCols(3 * j, 3).norm() / std::numbers::sqrt2;
    const MatrixXd gradient = slopes.transpose().lazyProduct(errors.reshaped());
    MatrixXd system = slopes.transpose().lazyProduct(slopes);
    system.diagonal().array() += damping + 1e-12;
    MatrixXd turns = system.partialPivLu().solve(gradient);
    Eigen::Index worst = 0;
    errors.colwise().norm().maxCoeff(&worst);
    const bool stuck = step == 0 && gradient.norm() < 0.01 * damping;
    const RigPose before = *this;
    for (int j = 0; const std::string& joint : turned) {
      Vector3d turn = turns.block<3, 1>(3 * j, 0);
      if (stuck && !slopes.block<3, 3>(3 * worst, 3 * j).isZero(1e-6))
        turn = 0.1 *
               (before.Space(joint).turn.inverse() * Vector3d(errors.col(worst)).unitOrthogonal());
      else if (stuck)
        turn.setZero();
      Turn(joint, About(turn, turn.norm()) * joints.at(joint).local.turn);
      ++j;
    }
    limit();
  }
}

}  // namespace pegbar::plain
