#include "server/tools/physics/demands.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "server/model/cancellation.h"
#include "server/model/check.h"
#include "server/tools/motion/settings.h"
#include "server/tools/rounded.h"

namespace pegbar::tools {
namespace {

using model::Text;
using solve::Demand;

constexpr int kMaxWaypoints = 10'000;
constexpr int kMaxObstacles = 256;
constexpr double kMaxLength = 1e12;

absl::StatusOr<solve::Obstacle> ReadObstacle(const v1::Obstacle& given, const std::string& what) {
  solve::Obstacle obstacle{.radius = given.radius()};
  ASSIGN_OR_RETURN(obstacle.center, VectorFrom(given.center(), Text("the centre of ", what)));
  RETURN_IF_ERROR(CheckWithin(given.radius(), 0, kMaxLength, Text("the radius of ", what)));
  ASSIGN_OR_RETURN(const auto size, OptionalVectorFrom(given.size(), Text("the size of ", what)));
  if (size) obstacle.half_size = *size / 2;
  const double thinnest = obstacle.half_size.minCoeff();
  if (thinnest < 0) return model::InvalidValue("the size of ", what, " is negative");
  if (thinnest + obstacle.radius > 0) return obstacle;
  return model::InvalidValue(what, " has no thickness; give it a radius, or a size on every axis");
}

std::string NameOf(const GivenObstacles& obstacles, int index) {
  const std::string& name = obstacles[index].name();
  return name.empty() ? Text("obstacle ", index + 1) : Text("obstacle ", model::Quoted(name));
}

std::string NameOf(const solve::Constraint& constraint, const Verdict& verdict) {
  const int index = constraint.index;
  switch (constraint.demand) {
    case Demand::kForce:
      return "the force limit";
    case Demand::kObstacle:
      return NameOf(verdict.obstacles, index);
    case Demand::kPosition:
      return Text("the position of waypoint ", index + 1);
    case Demand::kVelocity:
      return Text("the velocity of waypoint ", index + 1);
    case Demand::kFloor:
      return "the floor";
    case Demand::kPlanted:
      return Text("the contact of ", verdict.motion.body->Describe(index));
    case Demand::kFreeFall:
      return Text("free fall in flight ", index + 1);
    case Demand::kSpin:
      return Text("constant angular momentum in flight ", index + 1);
    case Demand::kNoPull:
      return "the rule that the ground cannot pull";
    case Demand::kJointLimit:
      return Text("the range of ", verdict.motion.body->Describe(index));
  }
  return "";
}

bool IsForce(Demand demand) { return demand == Demand::kForce || demand == Demand::kNoPull; }

bool IsDistance(Demand demand) {
  return !IsForce(demand) && demand != Demand::kVelocity && demand != Demand::kJointLimit;
}

std::string AmountOf(const solve::Miss& miss, const Verdict& verdict) {
  const Demand demand = miss.constraint.demand;
  if (IsForce(demand)) {
    const double force = miss.amount * verdict.newtons;
    return force < 100 ? Rounded(force, 3) + " N" : model::Text(std::round(force), " N");
  }
  if (const double unit = verdict.motion.body->meters_per_unit; unit > 0 && IsDistance(demand))
    return Rounded(miss.amount * unit, 3) + " m";
  const char* other = demand == Demand::kVelocity ? "units a second" : "radians";
  return model::Text(Rounded(miss.amount, 3), " ", IsDistance(demand) ? "units" : other);
}

double FrameAt(double seconds, const Motion& motion) {
  return std::round((motion.frames.front() + seconds * motion.frames_per_second) * 1000) / 1000;
}

// The worst misses of what was asked for, and then the worst of each rule of physics.
std::vector<solve::Miss> ConflictOf(std::vector<solve::Miss> misses) {
  constexpr size_t kMostAskedFor = 3;
  const auto is_rule = [](const solve::Miss& miss) {
    return miss.constraint.demand > Demand::kFloor;
  };
  double worst = 0;
  for (const solve::Miss& miss : misses) worst = std::max(worst, miss.InTolerances());
  std::ranges::stable_sort(misses, {}, [&](const solve::Miss& miss) {
    return std::pair(miss.constraint.demand, is_rule(miss) ? -miss.InTolerances() : 0);
  });
  std::vector<solve::Miss> conflict;
  for (const solve::Miss& miss : misses) {
    // What is barely missed has only given way to the others.
    if (miss.InTolerances() <= std::max(1.0, worst / (is_rule(miss) ? 5 : 100))) continue;
    const bool repeats =
        !conflict.empty() && conflict.back().constraint.demand == miss.constraint.demand;
    if (is_rule(miss) ? !repeats : conflict.size() < kMostAskedFor) conflict.push_back(miss);
  }
  return conflict;
}

}  // namespace

absl::StatusOr<std::vector<solve::Waypoint>> ReadWaypoints(const GivenWaypoints& given,
                                                           const Motion& motion) {
  RETURN_IF_ERROR(CheckWithin(given.size(), 0, kMaxWaypoints, "the count of waypoints"));
  std::vector<solve::Waypoint> waypoints;
  for (const v1::Waypoint& each : given) {
    const std::string what = Text("waypoint ", waypoints.size() + 1);
    RETURN_IF_ERROR(CheckFrameWithin(each.frame(), motion, Text("the frame of ", what)));
    solve::Waypoint& waypoint = waypoints.emplace_back();
    waypoint.time = (each.frame() - motion.frames.front()) / motion.frames_per_second;
    ASSIGN_OR_RETURN(waypoint.position,
                     OptionalVectorFrom(each.position(), Text("the position of ", what)));
    ASSIGN_OR_RETURN(waypoint.velocity,
                     OptionalVectorFrom(each.velocity(), Text("the velocity of ", what)));
    if (!waypoint.position && !waypoint.velocity)
      return model::InvalidValue(what, " has neither a position nor a velocity");
    if (each.joint().empty()) continue;
    ASSIGN_OR_RETURN(waypoint.joint, motion.body->Find(each.joint()));
  }
  return waypoints;
}

absl::StatusOr<std::vector<solve::Obstacle>> ReadObstacles(const GivenObstacles& given) {
  RETURN_IF_ERROR(CheckWithin(given.size(), 0, kMaxObstacles, "the count of obstacles"));
  std::vector<solve::Obstacle> obstacles(given.size());
  for (int i = 0; i < given.size(); ++i) {
    if (!given[i].name().empty())
      RETURN_IF_ERROR(model::CheckName(given[i].name(), "an obstacle's name"));
    ASSIGN_OR_RETURN(obstacles[i], ReadObstacle(given[i], NameOf(given, i)));
  }
  return obstacles;
}

absl::StatusOr<double> ReadMass(double given, double usual) {
  if (given == 0) return usual;
  RETURN_IF_ERROR(CheckWithin(given, 1e-9, 1e12, "the mass"));
  return given;
}

solve::KeepGoing SolveProgress::For(const char* step) {
  // How many steps a solve takes is not known beforehand. Half of them take fewer than this.
  constexpr int kUsualSteps = 20;
  return [this, step, done = 0](int) mutable {
    status_.Update(model::ReportProgress(step, done, done + kUsualSteps));
    ++done;
    return status_.ok();
  };
}

absl::StatusOr<double> Verdict::AccelerationOf(double max_force) const {
  RETURN_IF_ERROR(CheckWithin(max_force, 0, 1e18, "the force limit"));
  return max_force / newtons;
}

absl::Status Verdict::Refusal(const solve::Minimum& minimum) const {
  std::vector<std::string> named;
  const std::vector<solve::Miss> conflict = ConflictOf(minimum.misses);
  named.reserve(conflict.size());
  for (const solve::Miss& miss : conflict) {
    named.push_back(Text(NameOf(miss.constraint, *this), " is missed by ", AmountOf(miss, *this),
                         " at frame ", FrameAt(miss.constraint.time, motion)));
  }
  if (named.empty()) return Unsolvable("the solve overflowed; check the sizes that were given");
  if (!minimum.obstacles_in_the_way.empty() &&
      std::ranges::none_of(conflict, [](const solve::Miss& miss) {
        return miss.constraint.demand == Demand::kObstacle;
      })) {
    named.insert(named.begin(),
                 NameOf(obstacles, minimum.obstacles_in_the_way.front()) + " is in the way");
  }
  return Unsolvable("no motion was found that meets every constraint: ",
                    absl::StrJoin(named, "; "));
}

absl::Status Verdict::Report(const solve::Minimum& minimum, double effort, double peak,
                             double peak_time, Plan& plan) const {
  if (!minimum.met) return Refusal(minimum);
  v1::SolverReport& report = *plan.result.mutable_solver();
  report.set_converged(true);
  report.set_iterations(minimum.steps);
  for (const solve::Miss& miss : minimum.misses) {
    if (!IsDistance(miss.constraint.demand) || miss.amount <= report.residual()) continue;
    report.set_residual(miss.amount);
    report.set_frame(FrameAt(miss.constraint.time, motion));
    report.set_constraint(NameOf(miss.constraint, *this));
  }
  if (!minimum.settled) {
    plan.warnings.emplace_back(
        "the constraints are met, but the solver had not settled on the least effort");
  }
  Measure(plan, "cost", effort * newtons * newtons, "N²s");
  Measure(plan, "peak_force", peak * newtons, "N").set_frame(FrameAt(peak_time, motion));
  return absl::OkStatus();
}

}  // namespace pegbar::tools
