#include "server/solve/avoidance.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <limits>

namespace pegbar::solve {
namespace {

using Eigen::Vector3d;

// From an obstacle's surface, and negative within it.
struct Gap {
  double distance;
  Vector3d slope;
  double along = 0;  // Where on a line it is.
};

Gap GapAt(const Obstacle& obstacle, const Vector3d& point) {
  const Vector3d offset = point - obstacle.center;
  const Vector3d outside =
      offset - offset.cwiseMax(-obstacle.half_size).cwiseMin(obstacle.half_size);
  if (const double distance = outside.norm(); distance > 0)
    return {distance - obstacle.radius, outside / distance};
  int axis = 0;
  const double depth = (offset.cwiseAbs() - obstacle.half_size).maxCoeff(&axis);
  return {depth - obstacle.radius, std::copysign(1.0, offset[axis]) * Vector3d::Unit(axis)};
}

// The least on a line. The line's middle counts as a little nearer than it is, or else the nearest
// point would leap from end to end where it lies along a face. Beyond `far`, the middle serves.
Gap GapAlong(const Obstacle& obstacle, const Vector3d& from, const Vector3d& to, double far) {
  constexpr double kFavour = 0.005;
  constexpr int kHalvings = 24;
  const Vector3d line = to - from;
  const double length = line.norm();
  const auto at = [&](double along) {
    Gap gap = GapAt(obstacle, from + along * line);
    gap.distance -= kFavour * length * along * (1 - along);
    gap.along = along;
    return gap;
  };
  const auto rate = [&](const Gap& gap) {
    return gap.slope.dot(line) + 2 * kFavour * length * (gap.along - 0.5);
  };
  if (Gap middle = at(0.5); length == 0 || middle.distance - length / 2 > far) return middle;
  Gap low = at(0);
  if (rate(low) >= 0) return low;
  Gap high = at(1);
  if (rate(high) <= 0) return high;
  for (int i = 0; i < kHalvings; ++i) {
    const Gap middle = at((low.along + high.along) / 2);
    (rate(middle) < 0 ? low : high) = middle;
  }
  // Within a box the least is on a ridge, where the slopes of two faces meet.
  low.slope += rate(low) / (rate(low) - rate(high)) * (high.slope - low.slope);
  return low;
}

// How far it extends in a direction.
double ReachOf(const Obstacle& obstacle, const Vector3d& way) {
  return obstacle.center.dot(way) + obstacle.half_size.dot(way.cwiseAbs()) + obstacle.radius;
}

}  // namespace

template <typename Visit>
void Avoidance::ForEachStroke(const Visit& visit) const {
  const auto samples = static_cast<int>(swarm_.times.size());
  for (int sample = 0; sample < samples; ++sample) {
    const int first = sample * swarm_.stride;
    for (int point = first; point < first + swarm_.solid; ++point) {
      visit(Stroke{point, point});
      if (sample + 1 < samples) visit(Stroke{point, point + swarm_.stride});
    }
    for (const auto& [from, to] : swarm_.bones) visit(Stroke{first + from, first + to});
  }
}

double Avoidance::ClearanceOf(const Stroke& stroke) const {
  return std::min(swarm_.clearances[stroke.from], swarm_.clearances[stroke.to]);
}

void Avoidance::AddTerms(Points points, const AddSlope& add_slope, Terms& terms) const {
  const auto keep = [&](double gap, const Guide& where, const Vector3d& direction) {
    const Constraint constraint{Demand::kObstacle, where.obstacle, TimeOf(where.stroke),
                                swarm_.tolerance};
    terms.NotNegative(gap, constraint, [&](Slope& slope) {
      add_slope(where.stroke.from, (1 - where.along) * direction, slope);
      add_slope(where.stroke.to, where.along * direction, slope);
    });
  };
  for (const Guide& guide : guides_) {
    const Vector3d& way = *ways_[guide.obstacle];
    keep(-DepthOf(guide, way, points), guide, way);
  }
  for (int i = 0; i < std::ssize(obstacles_) && !guided_; ++i) {
    ForEachStroke([&](const Stroke& stroke) {
      const double clearance = ClearanceOf(stroke);
      const Gap gap = GapAlong(obstacles_[i], points[stroke.from], points[stroke.to],
                               clearance + swarm_.size / 10);
      keep(gap.distance - clearance, {i, stroke, gap.along}, gap.slope);
    });
  }
  for (int sample = 0; sample < std::ssize(swarm_.floors); ++sample) {
    const Constraint constraint{Demand::kFloor, 0, swarm_.times[sample], swarm_.tolerance};
    const int first = sample * swarm_.stride;
    for (int point = first; point < first + swarm_.solid; ++point) {
      const double height = points[point].dot(swarm_.up) - swarm_.floors[sample];
      terms.NotNegative(height - swarm_.clearances[point], constraint,
                        [&](Slope& slope) { add_slope(point, swarm_.up, slope); });
    }
  }
}

double Avoidance::DepthOf(const Guide& guide, const Vector3d& way, Points points) const {
  const Vector3d point =
      (1 - guide.along) * points[guide.stroke.from] + guide.along * points[guide.stroke.to];
  return ReachOf(obstacles_[guide.obstacle], way) + ClearanceOf(guide.stroke) - point.dot(way);
}

// That of the first point, which carries the others.
Vector3d Avoidance::TravelAt(int sample, Points points) const {
  const int last = static_cast<int>(swarm_.times.size()) - 1;
  return points[std::min(sample + 1, last) * swarm_.stride] -
         points[std::max(sample - 1, 0) * swarm_.stride];
}

Vector3d Avoidance::ChooseWay(std::span<const Guide> hits, Points points) const {
  const Obstacle& obstacle = obstacles_[hits.front().obstacle];
  const Guide& middle = hits[hits.size() / 2];
  const int sample = middle.stroke.from / swarm_.stride;
  // In the obstacle's own proportions, so that however steeply a path meets a wall, it goes across.
  const Vector3d extent = obstacle.half_size.array() + obstacle.radius;
  const Vector3d travel = TravelAt(sample, points).cwiseQuotient(extent).stableNormalized();
  std::vector<Vector3d> ways = {swarm_.up};
  for (int axis = 0; axis < 6; ++axis)
    ways.emplace_back((axis < 3 ? 1 : -1) * Vector3d::Unit(axis % 3));
  // A lone point can go round a ball on any side.
  const bool any_side = swarm_.solid == 1 && obstacle.half_size.isZero(0);
  if (any_side) ways.emplace_back((points[middle.stroke.from] - obstacle.center).normalized());
  Vector3d best = swarm_.up;
  double least = std::numeric_limits<double>::infinity();
  for (Vector3d& way : ways) {
    // A figure that stands is going nowhere, and one that leaps can still draw
    // up its legs.
    const bool lifts = swarm_.solid > 1 && std::abs(way.dot(swarm_.up)) == 1;
    if (!lifts && way.cross(travel).norm() < (any_side ? 1e-3 : 0.7)) continue;
    if (any_side) way = (way - way.dot(travel) * travel).normalized();
    double depth = 0;
    bool buried = false;
    for (const Guide& hit : hits) {
      const double each = DepthOf(hit, way, points);
      depth = std::max(depth, each);
      const double height = (points[hit.stroke.from] + each * way).dot(swarm_.up);
      buried |= !swarm_.floors.empty() && way.dot(swarm_.up) < 0 &&
                height < swarm_.floors[sample] + ClearanceOf(hit.stroke);
    }
    if (!lifts) depth *= swarm_.sideways_cost;
    if (buried || depth >= 0.999 * least) continue;
    least = depth;
    best = way;
  }
  return best;
}

bool Avoidance::AddGuides(Points points) {
  const size_t before = guides_.size();
  for (int i = 0; i < std::ssize(obstacles_); ++i) {
    const size_t first = guides_.size();
    ForEachStroke([&](const Stroke& stroke) {
      const Gap gap = GapAlong(obstacles_[i], points[stroke.from], points[stroke.to], 0);
      // What only grazes it finds its own way out.
      const double grazing = std::min(ClearanceOf(stroke), 0.0) - 2 * swarm_.tolerance;
      if (gap.distance < grazing) guides_.push_back({i, stroke, gap.along});
    });
    if (guides_.size() > first && !ways_[i])
      ways_[i] = ChooseWay(std::span(guides_).subspan(first), points);
  }
  return guides_.size() > before;
}

double Avoidance::PenaltyToHold(double cost) const {
  const double clearance = std::max(std::ranges::max(swarm_.clearances), 0.0);
  double penalty = 0;
  for (int i = 0; i < std::ssize(obstacles_); ++i) {
    if (!ways_[i]) continue;
    const double depth = obstacles_[i].half_size.minCoeff() + obstacles_[i].radius + clearance;
    penalty = std::max(penalty, 4 * cost * std::pow(swarm_.tolerance / depth, 2));
  }
  return std::min(penalty, 1.0);
}

Minimum Avoidance::Solve(const LeastSquares& problem, MinimizeOptions options, double firm_penalty,
                         const std::function<Points(const Eigen::VectorXd&)>& place,
                         Eigen::VectorXd& unknowns) {
  constexpr int kMaxDetours = 4;
  if (obstacles_.empty()) return Minimize(problem, options, unknowns);
  int steps = 0;
  double cost = 0;
  guided_ = true;
  for (int detour = 0; detour <= kMaxDetours; ++detour) {
    Minimum minimum = Minimize(problem, options, unknowns);
    steps += minimum.steps;
    if (minimum.met) cost = minimum.cost;
    // The obstacles are not to blame for what fails without them.
    if (minimum.stopped || (!minimum.met && detour == 0)) return minimum;
    if (!minimum.met || !AddGuides(place(unknowns))) break;
  }
  guided_ = false;
  guides_.clear();
  options.penalty = std::max(firm_penalty, PenaltyToHold(cost));
  Minimum minimum = Minimize(problem, options, unknowns);
  minimum.steps += steps;
  for (int i = 0; i < std::ssize(ways_); ++i) {
    if (ways_[i]) minimum.obstacles_in_the_way.push_back(i);
  }
  return minimum;
}

}  // namespace pegbar::solve
