#include "server/solve/ik.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "server/solve/ik_model.h"
#include "server/solve/rotation.h"
#include "server/solve/turn_between.h"

namespace pegbar::solve {
namespace {

using Eigen::MatrixXd;
using Eigen::Quaterniond;
using Eigen::Vector3d;
using Eigen::VectorXd;
using std::numbers::pi;

using State = IkState;

bool IsFree(const IkLimit& limit, int axis) {
  return limit.max[axis] - limit.min[axis] >= 2 * pi - 1e-6;
}

Vector3d Clamped(const IkLimit& limit, Vector3d angles) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!IsFree(limit, axis))
      angles[axis] = std::min(std::max(angles[axis], limit.min[axis]), limit.max[axis]);
  }
  return angles;
}

// Levenberg-Marquardt on the squared errors, plus a pull times the squared change of the pose. A
// descent with a weak pull finds the nearest solution, and one without any makes it exact.
class Solver {
 public:
  Solver(const Hierarchy& hierarchy, const IkProblem& problem, const Pose& pose)
      : hierarchy_(hierarchy),
        problem_(problem),
        model_(hierarchy, problem, pose),
        given_(StateOf(pose)),
        freedom_(6 * model_.joint_count()) {
    for (int i = 0; i < model_.joint_count(); ++i) {
      const IkJoint& joint = problem.joints[i];
      freedom_.segment<3>(6 * i).setConstant(joint.turns ? 1 / joint.stiffness : 0);
      freedom_.segment<3>(6 * i + 3).setConstant(joint.moves ? 1 / joint.stiffness : 0);
    }
  }

  IkResult Run(Pose& pose, const Pose* warm_start) {
    State best = given_;
    if (!Meets(best, kPolish)) {
      if (warm_start) {
        best = StateOf(*warm_start);
      } else {
        Descend(10 * kPull, best);
      }
      Settle(best);
      if (!Meets(best) && !IsBeyondReach()) Retry(best);
    }
    for (int i = 0; i < model_.joint_count(); ++i)
      pose[problem_.joints[i].joint] = best.transforms[i];
    if (!Meets(best) && IsBeyondReach()) Straighten(pose);
    IkResult result = MeasureIk(hierarchy_, problem_, pose);
    result.iterations = iterations_;
    return result;
  }

 private:
  static constexpr double kPull = 1e-3;
  // The share of the tolerance that a descent aims at.
  static constexpr double kPolish = 0.01;

  // What a pose has for the parts that may change, within their limits.
  State StateOf(const Pose& pose) const {
    State state;
    for (const IkJoint& joint : problem_.joints) {
      const Transform& given = model_.pose()[joint.joint];
      Transform& transform = state.transforms.emplace_back(given);
      Vector3d& angles = state.angles.emplace_back(Vector3d::Zero());
      if (joint.moves) transform.location = pose[joint.joint].location;
      if (!joint.turns) continue;
      transform.rotation = pose[joint.joint].rotation;
      if (!joint.limit) continue;
      const Quaterniond& rest = hierarchy_.rest[joint.joint].rotation;
      angles = Clamped(*joint.limit, joint.limit->AnglesOf(rest.conjugate() * transform.rotation));
      transform.rotation = rest * FromEuler(angles, joint.limit->order);
    }
    return state;
  }

  State Moved(State state, const VectorXd& step) const {
    for (int i = 0; i < model_.joint_count(); ++i) {
      const IkJoint& joint = problem_.joints[i];
      Transform& transform = state.transforms[i];
      if (joint.moves) transform.location += model_.length() * step.segment<3>(6 * i + 3);
      if (!joint.turns) continue;
      const Vector3d turn = step.segment<3>(6 * i);
      if (joint.limit) {
        state.angles[i] = Clamped(*joint.limit, state.angles[i] + turn);
        transform.rotation =
            hierarchy_.rest[joint.joint].rotation * FromEuler(state.angles[i], joint.limit->order);
      } else {
        transform.rotation = (FromRotationVector(turn) * transform.rotation).normalized();
      }
    }
    return state;
  }

  // The step that leads back to the given pose.
  VectorXd WayBack(const State& state) const {
    VectorXd way(freedom_.size());
    for (int i = 0; i < model_.joint_count(); ++i) {
      const Transform& from = state.transforms[i];
      const Transform& to = given_.transforms[i];
      way.segment<3>(6 * i + 3) = (to.location - from.location) / model_.length();
      const std::optional<IkLimit>& limit = problem_.joints[i].limit;
      if (!limit) way.segment<3>(6 * i) = ToRotationVector(to.rotation * from.rotation.conjugate());
      for (int axis = 0; limit && axis < 3; ++axis) {
        const double angle = given_.angles[i][axis] - state.angles[i][axis];
        way[6 * i + axis] = IsFree(*limit, axis) ? std::remainder(angle, 2 * pi) : angle;
      }
    }
    return way;
  }

  double Cost(const State& state, double pull) {
    model_.Show(state);
    double cost = model_.Errors().squaredNorm();
    if (pull == 0) return cost;
    const VectorXd way = WayBack(state);
    for (int i = 0; i < way.size(); ++i)
      cost += freedom_[i] > 0 ? pull * way[i] * way[i] / freedom_[i] : 0;
    return cost;
  }

  bool Meets(const State& state, double share = 1) {
    model_.Show(state);
    if (share == 1) return model_.Result().converged;
    return model_.Errors().norm() <= share * IkModel::kRadian * problem_.tolerance &&
           model_.Result().converged;
  }

  // An angle that would pass its limit stops there, and the others make up for it.
  VectorXd Step(const State& state, const MatrixXd& jacobian, const VectorXd& errors,
                VectorXd drift, double damping) const {
    VectorXd freedom = freedom_;
    while (true) {
      const MatrixXd spread = freedom.asDiagonal() * jacobian.transpose();
      MatrixXd system = jacobian.lazyProduct(spread);
      system.diagonal().array() += damping;
      const VectorXd left = errors - jacobian * drift;
      const VectorXd multipliers = system.ldlt().solve(left);
      VectorXd step = drift + spread * multipliers;
      bool stopped = false;
      for (int i = 0; i < model_.joint_count(); ++i) {
        const std::optional<IkLimit>& limit = problem_.joints[i].limit;
        if (!limit) continue;
        const Vector3d wanted = state.angles[i] + step.segment<3>(6 * i);
        const Vector3d allowed = Clamped(*limit, wanted);
        for (int axis = 0; axis < 3; ++axis) {
          if (freedom[6 * i + axis] == 0 || allowed[axis] == wanted[axis]) continue;
          freedom[6 * i + axis] = 0;
          drift[6 * i + axis] = allowed[axis] - state.angles[i][axis];
          stopped = true;
        }
      }
      if (!stopped) return step;
    }
  }

  void Descend(double pull, State& state) {
    constexpr double kLongestStep = 0.5;
    constexpr double kMostDamping = 1e15;
    const double shortest_step = pull > 0 ? 1e-5 : 1e-10;
    double cost = Cost(state, pull);
    double damping = std::max(model_.Errors().squaredNorm(), 1e-6);
    for (int i = 0; i < problem_.max_iterations; ++i, ++iterations_) {
      if (pull == 0 && Meets(state, kPolish)) return;
      const MatrixXd jacobian = model_.Jacobian(state);
      const VectorXd errors = model_.Errors();
      const VectorXd way = WayBack(state);
      for (;; damping *= 4) {
        if (!(damping < kMostDamping)) return;
        const VectorXd step =
            Step(state, jacobian, errors, pull / (pull + damping) * way, pull + damping);
        const double size = step.lpNorm<Eigen::Infinity>();
        if (!(size > shortest_step)) return;
        if (size > kLongestStep) continue;
        State next = Moved(state, step);
        const double next_cost = Cost(next, pull);
        if (!(next_cost < cost)) continue;
        const bool stalled = cost - next_cost < 1e-10 * cost;
        state = std::move(next);
        cost = next_cost;
        if (stalled) return;
        break;
      }
      damping = std::max(damping / 3, 1e-12);
    }
  }

  void Settle(State& state) {
    Descend(kPull, state);
    Descend(0, state);
  }

  // First a nudge, as a straight chain has no slope towards a target on its line.
  void Retry(State& best) {
    constexpr double kNudge = 0.05;
    std::mt19937 random(1);
    for (int attempt = 0; attempt <= problem_.restarts && !Meets(best); ++attempt) {
      VectorXd step = VectorXd::Zero(freedom_.size());
      for (int i = 0; i < 3 * model_.joint_count(); ++i) {
        const int joint = i / 3;
        const int axis = i % 3;
        const double share = static_cast<double>(random()) / std::mt19937::max();
        const std::optional<IkLimit>& limit = problem_.joints[joint].limit;
        double& turn = step[6 * joint + axis] = (2 * share - 1) * (attempt == 0 ? kNudge : 1);
        if (attempt > 0 && limit)
          turn = std::lerp(limit->min[axis], limit->max[axis], share) - best.angles[joint][axis];
      }
      State state = Moved(best, step);
      Descend(0, state);
      if (!(Cost(state, 0) < 0.99 * Cost(best, 0))) continue;
      best = state;
      Settle(state);
      if (Meets(state)) best = std::move(state);
    }
  }

  // The joints that may change above the only goal, from the top down.
  std::vector<int> Chain() const {
    std::vector<int> chain;
    for (const IkJoint& joint : problem_.joints) {
      if (hierarchy_.IsWithin(problem_.goals[0].joint, joint.joint)) chain.push_back(joint.joint);
    }
    std::ranges::sort(chain);
    return chain;
  }

  // One free chain is too short for its target. Descents are slow there, and the answer is known.
  bool IsBeyondReach() const {
    const auto is_free = [](const IkJoint& each) {
      return each.turns && !each.moves && !each.limit;
    };
    if (problem_.goals.size() != 1 || !std::ranges::all_of(problem_.joints, is_free)) return false;
    const IkGoal& goal = problem_.goals[0];
    const std::vector<int> chain = Chain();
    return goal.position && !goal.rotation && goal.other < 0 && !chain.empty() &&
           (*goal.position - model_.world(chain[0]).translation()).norm() >=
               (1 - problem_.tolerance) * model_.ChainLength(goal.joint, goal.point);
  }

  void Straighten(Pose& pose) const {
    const IkGoal& goal = problem_.goals[0];
    const std::vector<int> chain = Chain();
    const Vector3d aim = *goal.position - model_.world(chain[0]).translation();
    for (size_t i = 0; i < chain.size(); ++i) {
      const Vector3d end = i + 1 < chain.size()
                               ? Vector3d(hierarchy_.WorldOf(pose, chain[i + 1]).translation())
                               : hierarchy_.WorldOf(pose, goal.joint) * goal.point;
      const Vector3d bone = end - hierarchy_.WorldOf(pose, chain[i]).translation();
      if (bone.norm() > 1e-9 * model_.length())
        hierarchy_.TurnBy(pose, chain[i], TurnBetween(bone, aim));
    }
  }

  const Hierarchy& hierarchy_;
  const IkProblem& problem_;
  IkModel model_;
  const State given_;
  VectorXd freedom_;  // For each unknown: 1 over its stiffness, or 0 if it is fixed.
  int iterations_ = 0;
};

}  // namespace

Vector3d IkLimit::AnglesOf(const Quaterniond& turn) const {
  const Vector3d middle = (min + max) / 2;
  const Vector3d nearest = NearestEuler(turn, order, middle);
  Vector3d other = nearest.array() + pi;
  other[AxesOf(order).second] = pi - nearest[AxesOf(order).second];
  for (int axis = 0; axis < 3; ++axis)
    other[axis] = middle[axis] + std::remainder(other[axis] - middle[axis], 2 * pi);
  const auto excess = [&](const Vector3d& angles) {
    return (angles - Clamped(*this, angles)).norm();
  };
  return excess(other) < excess(nearest) ? other : nearest;
}

Quaterniond IkLimit::Clamp(const Quaterniond& turn) const {
  return FromEuler(Clamped(*this, AnglesOf(turn)), order);
}

IkResult SolveIk(const Hierarchy& hierarchy, const IkProblem& problem, Pose& pose,
                 const Pose* warm_start) {
  if (problem.joints.empty()) return MeasureIk(hierarchy, problem, pose);
  return Solver(hierarchy, problem, pose).Run(pose, warm_start);
}

IkResult MeasureIk(const Hierarchy& hierarchy, const IkProblem& problem, const Pose& pose) {
  return IkModel(hierarchy, problem, pose).Result();
}

}  // namespace pegbar::solve
