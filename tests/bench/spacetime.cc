#include "tests/bench/spacetime.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "server/solve/figure_motion.h"
#include "server/solve/rotation.h"
#include "server/solve/trajectory.h"

namespace pegbar::bench {
namespace {

using Eigen::Vector3d;

constexpr double kGravity = 9.80665;

void Check(const solve::Minimum& minimum) {
  if (!minimum.met || !minimum.settled) throw std::runtime_error("a solve did not converge");
}

// From rest to rest in two seconds, over a ball and with a jet that is only just strong enough.
solve::TrajectoryProblem Flight(int steps) {
  solve::TrajectoryProblem problem{.waypoints = {{0, Vector3d::Zero(), Vector3d::Zero()},
                                                 {2, Vector3d(4, 0, 0), Vector3d::Zero()}},
                                   .gravity = {0, -kGravity, 0},
                                   .max_thrust = 13,
                                   .obstacles = {{.center = {2, 0, 0}, .radius = 0.5}},
                                   .floor = 0};
  for (int i = 0; i <= steps; ++i) problem.times.push_back(2.0 * i / steps);
  return problem;
}

int AddJoint(int parent, const Vector3d& location, double mass, solve::FigureProblem& problem) {
  solve::Hierarchy& hierarchy = problem.hierarchy;
  const int joint = hierarchy.size();
  hierarchy.parents.push_back(parent);
  hierarchy.offsets.push_back(Eigen::Affine3d::Identity());
  hierarchy.rest.push_back({location});
  hierarchy.tips.emplace_back();
  problem.body.push_back({{std::max(parent, 0)}, {joint}, mass});
  return joint;
}

// A trunk on two legs that hops on the spot once a second, at 60 frames a second. Each hop is to go
// half a metre, and the first over a hurdle.
solve::FigureProblem Hops(int count) {
  constexpr int kRate = 60;
  constexpr int kTakeOff = 18;
  constexpr int kLanding = 42;
  constexpr double kBone = 0.45;
  solve::FigureProblem problem{.size = 1.7,
                               .obstacles = {{{0, 0.1, 0.25}, {1, 0.1, 0.02}}},
                               .gravity = {0, -kGravity, 0},
                               .earth_gravity = kGravity};
  problem.freedoms.push_back({AddJoint(-1, Vector3d::Zero(), 10, problem)});
  AddJoint(0, {0, 0.7, 0}, 35, problem);
  std::vector<int> feet;
  for (const double side : {-0.1, 0.1}) {
    const int thigh = AddJoint(0, {side, 0, 0}, 1, problem);
    const int shin = AddJoint(thigh, {0, -kBone, 0}, 8, problem);
    feet.push_back(AddJoint(shin, {0, -kBone, 0}, 4, problem));
    problem.freedoms.push_back({thigh});
    problem.freedoms.push_back({.joint = shin, .above = thigh, .below = feet.back()});
    problem.freedoms.push_back({feet.back()});
  }
  for (int i = 0; i <= count * kRate; ++i) {
    const int hop = i / kRate;
    const int frame = i % kRate;
    const double flown = std::clamp(1.0 * (frame - kTakeOff) / (kLanding - kTakeOff), 0.0, 1.0);
    const double bend = 0.55 + 0.25 * std::cos(2 * std::numbers::pi * frame / kRate);
    solve::FigureSample sample{1.0 * i / kRate, problem.hierarchy.rest, {0, 0, (hop + flown) / 2}};
    sample.pose[0].location.y() = 2 * kBone * std::cos(bend) + 0.6 * flown * (1 - flown);
    for (const int foot : feet) {
      for (const int joint : {foot - 2, foot - 1, foot})
        sample.pose[joint].rotation =
            solve::FromRotationVector({joint == foot - 1 ? 2 * bend : -bend, 0, 0});
    }
    if (flown > 0 && flown < 1) {
      sample.flight = hop;
    } else {
      sample.planted = feet;
    }
    problem.samples.push_back(std::move(sample));
  }
  return problem;
}

}  // namespace

std::vector<Result> BenchSpacetime(const Settings& settings, const Workload& /*workload*/) {
  const auto fly = [](int steps) {
    return [problem = Flight(steps)](size_t) { Check(solve::FindTrajectory(problem).minimum); };
  };
  const auto hop = [](int count) {
    return [problem = Hops(count)](size_t) {
      Check(solve::FinishFigure(problem, solve::SketchFigure(problem)).minimum);
    };
  };
  Settings few = settings;
  few.rounds = std::min(settings.rounds, 7);
  return {{"particle", "100 frames, not 1,000", Compare(settings, 1, fly(1000), fly(100)), false},
          {"figure", "120 frames, not 1,200", Compare(few, 1, hop(20), hop(2)), false}};
}

}  // namespace pegbar::bench
