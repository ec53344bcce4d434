#include "server/solve/figure_tuck.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

namespace pegbar::solve {
namespace {

using Eigen::Vector3d;
using World = std::vector<Eigen::Affine3d>;

// In sizes: a foot that passes so near an obstacle is over it, and is to rise so far above it.
constexpr double kBerth = 0.03;
// The hips sink as the legs rise, so the feet gain only this share of what the legs shorten.
constexpr double kGain = 0.75;
constexpr double kMostTuck = 1.7;

Vector3d CenterOf(const FigureProblem& problem, const World& world) {
  Vector3d sum = Vector3d::Zero();
  double mass = 0;
  for (const auto* segments : {&problem.body, &problem.loads}) {
    for (const Segment& segment : *segments) {
      sum += segment.mass / 2 * (segment.from.In(world) + segment.to.In(world));
      mass += segment.mass;
    }
  }
  return sum / mass;
}

// How far a point must rise to pass over the obstacles whose tops are below `highest`.
double LiftFor(const FigureProblem& problem, const Vector3d& point, double highest) {
  const double berth = kBerth * problem.size;
  double lift = 0;
  for (const Obstacle& obstacle : problem.obstacles) {
    const double top = obstacle.center.dot(problem.up) +
                       obstacle.half_size.dot(problem.up.cwiseAbs()) + obstacle.radius;
    const double depth = top - point.dot(problem.up);
    if (top > highest || depth < berth) continue;
    const Vector3d beyond = ((point - obstacle.center).cwiseAbs() - obstacle.half_size).cwiseMax(0);
    if (beyond.cross(problem.up).norm() < obstacle.radius + berth)
      lift = std::max(lift, depth + berth);
  }
  return lift;
}

// How much more a knee must bend to lift its foot clear, once the figure has moved by `shift`.
double BendFor(const FigureProblem& problem, const Freedom& knee, const World& world,
               const Vector3d& shift) {
  const Vector3d hip = world[knee.above].translation();
  double lift = 0;
  for (const int joint : problem.hierarchy.Subtree(knee.below)) {
    const Vector3d tip = world[joint] * problem.hierarchy.tips[joint].value_or(Vector3d::Zero());
    lift = std::max(lift, LiftFor(problem, tip + shift, (hip + shift).dot(problem.up)));
  }
  const Vector3d upper = world[knee.joint].translation() - hip;
  const Vector3d lower = world[knee.below].translation() - world[knee.joint].translation();
  const double product = 2 * upper.norm() * lower.norm();
  if (lift == 0 || product == 0) return 0;
  const auto bend_at = [&](double reach) {
    const double cosine = (reach * reach - upper.squaredNorm() - lower.squaredNorm()) / product;
    return std::acos(std::clamp(cosine, -1.0, 1.0));
  };
  const double reach = (upper + lower).norm();
  return bend_at(std::max(reach - lift / kGain, 0.0)) - bend_at(reach);
}

// The samples run from take-off to landing.
void TuckFlight(const FigureProblem& problem, std::span<FigureSample> samples) {
  const auto center = [&](const FigureSample& sample) {
    return Vector3d(CenterOf(problem, problem.hierarchy.World(sample.pose)) + sample.shift);
  };
  const Vector3d from = center(samples.front());
  const Vector3d to = center(samples.back());
  const double seconds = samples.back().time - samples.front().time;
  double most = 0;
  for (FigureSample& sample : samples.subspan(1, samples.size() - 2)) {
    const double u = (sample.time - samples.front().time) / seconds;
    sample.tuck = std::pow(std::sin(std::numbers::pi * u), 2);
    const Vector3d on_arc =
        from + u * (to - from) - u * (1 - u) * seconds * seconds / 2 * problem.gravity;
    const World world = problem.hierarchy.World(sample.pose);
    const Vector3d shift = on_arc - CenterOf(problem, world);
    for (const Freedom& freedom : problem.freedoms) {
      if (freedom.is_hinge() && freedom.tuck > 0)
        most = std::max(most, BendFor(problem, freedom, world, shift));
    }
  }
  for (FigureSample& sample : samples) sample.tuck *= std::min(most, kMostTuck);
}

}  // namespace

void TuckOverObstacles(FigureProblem& problem) {
  if (problem.obstacles.empty()) return;
  const std::span samples(problem.samples);
  for (size_t first = 0, i = 1; i < samples.size(); ++i) {
    if (samples[i].flight >= 0 && i + 1 < samples.size()) continue;
    if (i > first + 1) TuckFlight(problem, samples.subspan(first, i - first + 1));
    first = i;
  }
}

}  // namespace pegbar::solve
