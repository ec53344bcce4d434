#include "server/solve/trajectory.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace pegbar::solve {
namespace {

using Eigen::Vector3d;
using Eigen::VectorXd;

// The path is a cubic from each knot to the next, and the unknowns are the
// knots' positions and velocities. So the closed forms are met exactly, and
// thrust is greatest at a knot.
constexpr int kUnknownsInKnot = 6;
// The condition number grows as the fourth power of the knots between two
// waypoints.
constexpr int kMaxEvenKnots = 1000;
// Of the usual distance between waypoints.
constexpr double kTolerance = 1e-6;

// A vector as a sum of the positions and velocities of a knot and the next.
struct Blend {
  int knot;
  std::array<double, 4> weights;

  Vector3d Of(const VectorXd& unknowns) const {
    Vector3d sum = Vector3d::Zero();
    for (int i = 0; i < 4; ++i) sum += weights[i] * unknowns.segment<3>(First() + 3 * i);
    return sum;
  }
  void AddSlope(const Vector3d& direction, Slope& slope) const {
    for (int i = 0; i < 12; ++i) slope.Add(First() + i, weights[i / 3] * direction[i % 3]);
  }
  int First() const { return knot * kUnknownsInKnot; }
};

class Particle {
 public:
  explicit Particle(const TrajectoryProblem& problem) : problem_(problem) {
    ChooseScales();
    ChooseKnots();
    positions_.reserve(problem.times.size());
    for (const double time : problem.times) positions_.push_back(BlendAt(time, 0));
  }

  Trajectory Solve(const KeepGoing& keep_going) {
    Swarm swarm{.times = problem_.times, .up = problem_.up, .size = length_};
    swarm.tolerance = kTolerance * length_;
    swarm.clearances.assign(problem_.times.size(), problem_.radius);
    if (problem_.floor) swarm.floors.assign(problem_.times.size(), *problem_.floor);
    Avoidance avoidance(problem_.obstacles, std::move(swarm));
    const Avoidance::AddSlope add_slope = [&](int sample, const Vector3d& way, Slope& slope) {
      positions_[sample].AddSlope(way, slope);
    };
    const auto evaluate = [&](const VectorXd& unknowns, Terms& terms) {
      for (int knot = 0; knot + 1 < std::ssize(knots_); ++knot) AddThrust(knot, unknowns, terms);
      for (int i = 0; i < std::ssize(problem_.waypoints); ++i) AddWaypoint(i, unknowns, terms);
      avoidance.AddTerms(Place(unknowns), add_slope, terms);
    };
    VectorXd unknowns = VectorXd::Zero(std::ssize(knots_) * kUnknownsInKnot);
    Trajectory trajectory;
    trajectory.minimum = avoidance.Solve(
        {2 * kUnknownsInKnot, evaluate},
        {.penalty = 1e-10, .precision = 1e-7, .damping = 0, .keep_going = keep_going},
        /*firm_penalty=*/1e-4, [&](const VectorXd& each) { return Place(each); }, unknowns);
    Place(unknowns);
    trajectory.positions = points_;
    Measure(unknowns, trajectory);
    return trajectory;
  }

 private:
  // So that the cost is about 1 whatever the units.
  void ChooseScales() {
    const auto legs = static_cast<double>(std::max<size_t>(problem_.waypoints.size(), 2) - 1);
    const double duration = problem_.times.back() - problem_.times.front();
    seconds_ = duration / legs;
    std::optional<Vector3d> last;
    for (const Waypoint& waypoint : problem_.waypoints) {
      if (waypoint.velocity) length_ += waypoint.velocity->norm() * seconds_ / (legs + 1);
      if (!waypoint.position) continue;
      if (last) length_ += (*waypoint.position - *last).norm() / legs;
      last = origin_ = *waypoint.position;
    }
    const double fall = problem_.gravity.norm() * seconds_ * seconds_ / 8;
    length_ = std::max(length_, fall / 100);
    if (length_ == 0) length_ = 1;
    thrust_ = std::max(length_, fall) / (seconds_ * seconds_);
  }

  void ChooseKnots() {
    const std::vector<double>& times = problem_.times;
    std::vector<double> needed = {times.front(), times.back()};
    for (const Waypoint& waypoint : problem_.waypoints) needed.push_back(waypoint.time);
    std::ranges::sort(needed);
    const double usual = (times.back() - times.front()) / static_cast<double>(times.size() - 1);
    const double gap = std::max(usual / 2, (times.back() - times.front()) / kMaxEvenKnots);
    for (const double time : times) {
      const double next = *std::ranges::lower_bound(needed, time);
      if (next == time || (time - knots_.back() >= gap && next - time >= gap))
        knots_.push_back(time);
    }
  }

  // Position, less the origin, or its first or second derivative.
  Blend BlendWithin(int knot, double u, int derivative) const {
    const double h = knots_[knot + 1] - knots_[knot];
    const double v = 1 - u;
    std::array<double, 4> weights = {v * v * (1 + 2 * u), h * u * v * v, u * u * (1 + 2 * v),
                                     -h * u * u * v};
    if (derivative == 1)
      weights = {-6 * u * v / h, v * (1 - 3 * u), 6 * u * v / h, u * (1 - 3 * v)};
    if (derivative == 2)
      weights = {6 * (u - v) / (h * h), (6 * u - 4) / h, 6 * (v - u) / (h * h), (6 * u - 2) / h};
    return {knot, weights};
  }

  Blend BlendAt(double time, int derivative) const {
    const auto after = std::upper_bound(knots_.begin() + 1, knots_.end() - 1, time);
    const int knot = static_cast<int>(after - knots_.begin()) - 1;
    return BlendWithin(knot, (time - knots_[knot]) / (*after - knots_[knot]), derivative);
  }

  Avoidance::Points Place(const VectorXd& unknowns) {
    points_.clear();
    for (const Blend& blend : positions_) points_.emplace_back(origin_ + blend.Of(unknowns));
    return points_;
  }

  void AddThrust(int knot, const VectorXd& unknowns, Terms& terms) const {
    const double weight = std::sqrt((knots_[knot + 1] - knots_[knot]) / 2 / seconds_) / thrust_;
    for (const int end : {0, 1}) {
      // Two Gauss points integrate the square of a line exactly.
      const Blend blend = BlendWithin(knot, 0.5 + (end - 0.5) * std::numbers::inv_sqrt3, 2);
      const Vector3d thrust = blend.Of(unknowns) - problem_.gravity;
      for (int axis = 0; axis < 3; ++axis) {
        terms.Cost(weight * thrust[axis],
                   [&](Slope& slope) { blend.AddSlope(weight * Vector3d::Unit(axis), slope); });
      }
      if (problem_.max_thrust) LimitThrust(knot, end, *problem_.max_thrust, unknowns, terms);
    }
  }

  void LimitThrust(int knot, int end, double most, const VectorXd& unknowns, Terms& terms) const {
    const Blend blend = BlendWithin(knot, end, 2);
    const Vector3d thrust = blend.Of(unknowns) - problem_.gravity;
    const Vector3d way = thrust.isZero(0) ? problem_.up : thrust.stableNormalized();
    const Constraint limit{Demand::kForce, 0, knots_[knot + end], 1e-4 * std::max(most, thrust_)};
    const double push = terms.NotNegative(most - thrust.norm(), limit,
                                          [&](Slope& slope) { blend.AddSlope(-way, slope); });
    if (push == 0) return;
    const Vector3d across = way.unitOrthogonal();
    for (const Vector3d& side : {across, way.cross(across)}) {
      terms.Stiffen(push / std::max(thrust.norm(), limit.tolerance),
                    [&](Slope& slope) { blend.AddSlope(side, slope); });
    }
  }

  void AddWaypoint(int index, const VectorXd& unknowns, Terms& terms) const {
    const Waypoint& waypoint = problem_.waypoints[index];
    const auto hold = [&](Demand demand, int derivative, const Vector3d& wanted, double scale) {
      const Blend blend = BlendAt(waypoint.time, derivative);
      const Vector3d off = blend.Of(unknowns) - wanted;
      for (int axis = 0; axis < 3; ++axis) {
        terms.Zero(off[axis], {demand, index, waypoint.time, kTolerance * scale},
                   [&](Slope& slope) { blend.AddSlope(Vector3d::Unit(axis), slope); });
      }
    };
    if (waypoint.position) hold(Demand::kPosition, 0, *waypoint.position - origin_, length_);
    if (waypoint.velocity) hold(Demand::kVelocity, 1, *waypoint.velocity, length_ / seconds_);
  }

  void Measure(const VectorXd& unknowns, Trajectory& trajectory) const {
    for (int knot = 0; knot + 1 < std::ssize(knots_); ++knot) {
      std::array<Vector3d, 2> ends;
      for (const int end : {0, 1}) {
        ends[end] = BlendWithin(knot, end, 2).Of(unknowns) - problem_.gravity;
        if (ends[end].norm() <= trajectory.peak_thrust) continue;
        trajectory.peak_thrust = ends[end].norm();
        trajectory.peak_time = knots_[knot + end];
      }
      trajectory.effort += (knots_[knot + 1] - knots_[knot]) / 3 *
                           (ends[0].squaredNorm() + ends[0].dot(ends[1]) + ends[1].squaredNorm());
    }
  }

  const TrajectoryProblem& problem_;
  Vector3d origin_ = Vector3d::Zero();
  double seconds_ = 0;
  double length_ = 0;
  double thrust_ = 0;
  std::vector<double> knots_;
  std::vector<Blend> positions_;  // For each sample.
  std::vector<Vector3d> points_;
};

}  // namespace

Trajectory FindTrajectory(const TrajectoryProblem& problem, const KeepGoing& keep_going) {
  return Particle(problem).Solve(keep_going);
}

}  // namespace pegbar::solve
