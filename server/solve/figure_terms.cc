#include "server/solve/figure_terms.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pegbar::solve {
namespace {

using Eigen::Vector3d;
using Eigen::VectorXd;

// Lengths are in sizes and accelerations in the Earth's gravity. A cost of
// weight w counts as a joint of stiffness 1 turned by w radians for as long.
constexpr double kTolerance = 2e-4;
constexpr double kFlesh = 0.02;  // Around the bones.
// A planted foot cannot give way, so it may sink a little into what it stands on.
constexpr double kSinking = 0.005;
constexpr double kTravelStiffness = 1;
// A change of pose also costs its speed and its acceleration, over these shares of the figure's
// beat. That is √(size / g), or 0.42 s for a person, since small things move quickly.
constexpr double kSpeedBeats = 0.28;
constexpr double kAccelerationBeats = 0.25;
// The ends of the range join motion that does not change.
constexpr double kEndWeight = 300;
constexpr double kEffortWeight = 0.4;
constexpr double kBalanceWeight = 12;
constexpr double kSlipWeight = 3;
constexpr double kFriction = 0.9;
constexpr double kPushTolerance = 0.005;

constexpr double kAngleTolerance = 2e-3;
constexpr double kLeastBend = 0.1;
constexpr double kMostBend = 2.6;

std::vector<const Pose*> PosesOf(const FigureTerms::Samples& samples) {
  std::vector<const Pose*> poses;
  poses.reserve(samples.size());
  for (const FigureSample* sample : samples) poses.push_back(&sample->pose);
  return poses;
}

}  // namespace

FigureTerms::FigureTerms(const FigureProblem& problem, Samples samples)
    : problem_(problem),
      samples_(std::move(samples)),
      sites_(FigureSites::Of(problem)),
      tolerance_(kTolerance * problem.size),
      beat_(std::sqrt(problem.size / problem.earth_gravity)),
      puppet_(problem.hierarchy, problem.carrier, problem.freedoms, problem.size, sites_.all,
              PosesOf(samples_)),
      avoidance_(problem.obstacles, MakeSwarm()) {
  for (int i = 0; i < count(); ++i) {
    originals_.push_back(Remember(i));
    if (const int flight = samples_[i]->flight; flight >= 0) {
      flight_seconds_.resize(flight + 1);
      flight_seconds_[flight] += SpanOf(i);
    }
  }
}

// Leaves the puppet placed as the motion was.
Swarm FigureTerms::MakeSwarm() {
  Swarm swarm{.stride = static_cast<int>(sites_.all.size()),
              .solid = sites_.solid,
              .bones = sites_.bones,
              .up = problem_.up,
              .sideways_cost = 3,
              .size = problem_.size,
              .tolerance = tolerance_};
  for (const FigureSample* sample : samples_) {
    swarm.times.push_back(sample->time);
    swarm.floors.push_back(sample->floor);
  }
  // What was on the floor may stay so near to it, and to anything else that it
  // comes to stand on.
  for (const Vector3d& point :
       puppet_.Place(VectorXd::Zero(count() * puppet_.unknowns_in_sample()))) {
    const double height = point.dot(problem_.up) - problem_.old_floor;
    const double sunk = problem_.floor_is_firm ? 0 : height;
    swarm.clearances.push_back(height < 0 ? sunk : std::min(height / 2, kFlesh * problem_.size));
  }
  for (int sample = 0; sample < count(); ++sample) {
    for (const int joint : samples_[sample]->planted) {
      for (const int site : sites_.feet.at(joint).parts)
        swarm.clearances[sample * swarm.stride + site] -= kSinking * problem_.size;
    }
  }
  return swarm;
}

FigureTerms::Original FigureTerms::Remember(int sample) const {
  Original original;
  original.preferred = VectorXd::Zero(puppet_.unknowns_in_sample());
  original.preferred.head<3>() = samples_[sample]->shift / problem_.size;
  if (!problem_.freedoms.empty() && problem_.freedoms[0].joint == problem_.carrier) {
    original.preferred.segment<3>(puppet_.FirstUnknownOf(0)) =
        puppet_.WorldAxesOf(sample, 0).transpose() * samples_[sample]->lean;
  }
  for (int site = 0; site < std::ssize(sites_.all); ++site)
    original.points.push_back(puppet_.At(sample, site));
  const auto joint_at = [&](int joint) { return original.points[sites_.of_joints[joint]]; };
  for (int i = 0; i < std::ssize(problem_.freedoms); ++i) {
    const Freedom& freedom = problem_.freedoms[i];
    original.preferred[puppet_.FirstUnknownOf(i)] += freedom.tuck * samples_[sample]->tuck;
    double& bend = original.bends.emplace_back();
    if (!freedom.is_hinge()) continue;
    const Vector3d upper = joint_at(freedom.joint) - joint_at(freedom.above);
    const Vector3d lower = joint_at(freedom.below) - joint_at(freedom.joint);
    const Vector3d axis = puppet_.WorldAxesOf(sample, i).col(0);
    bend = std::atan2(upper.cross(lower).dot(axis), upper.cross(axis).dot(lower.cross(axis)));
  }
  const std::vector<int>& planted = samples_[sample]->planted;
  for (const int joint : planted) {
    const std::vector<int>& parts = sites_.feet.at(joint).parts;
    double& lift = original.lifts.emplace_back();
    for (const int site : parts) {
      const Vector3d& point = original.points[site];
      original.support += point / static_cast<double>(parts.size() * planted.size());
      if (problem_.floor_is_firm)
        lift = std::max(lift, problem_.old_floor - point.dot(problem_.up));
    }
  }
  if (sample > 0 && sample + 1 < count())
    original.imbalance = MomentAt(sample, sites_.unloaded, &original.support).torque;
  return original;
}

VectorXd FigureTerms::Preferred() const {
  const int stride = puppet_.unknowns_in_sample();
  VectorXd unknowns(count() * stride);
  for (int i = 0; i < count(); ++i) unknowns.segment(i * stride, stride) = originals_[i].preferred;
  return unknowns;
}

double FigureTerms::SpanOf(int sample) const {
  return (TimeOf(std::min(sample + 1, count() - 1)) - TimeOf(std::max(sample - 1, 0))) / 2;
}

std::array<double, 3> FigureTerms::CurvatureWeights(int sample) const {
  const double before = 1 / ((TimeOf(sample) - TimeOf(sample - 1)) * SpanOf(sample));
  const double after = 1 / ((TimeOf(sample + 1) - TimeOf(sample)) * SpanOf(sample));
  return {before, -before - after, after};
}

Vector3d FigureTerms::AccelerationOf(int sample, int site) const {
  const std::array<double, 3> weights = CurvatureWeights(sample);
  const Vector3d& now = puppet_.At(sample, site);
  return weights[0] * (puppet_.At(sample - 1, site) - now) +
         weights[2] * (puppet_.At(sample + 1, site) - now);
}

Vector3d FigureTerms::CenterAt(int sample, const MassShares& shares) const {
  Vector3d center = Vector3d::Zero();
  for (size_t i = 0; i < sites_.massive.size(); ++i)
    center += shares.at_sites[i] * puppet_.At(sample, sites_.massive[i]);
  return center;
}

Vector3d FigureTerms::PushAt(int sample) const {
  Vector3d push = -problem_.gravity;
  for (size_t i = 0; i < sites_.massive.size(); ++i)
    push += sites_.loaded.at_sites[i] * AccelerationOf(sample, sites_.massive[i]);
  return push;
}

void FigureTerms::AddCenterSlope(int sample, const Vector3d& direction, Slope& slope) const {
  for (size_t i = 0; i < sites_.massive.size(); ++i)
    puppet_.AddSlope(sample, sites_.massive[i], sites_.loaded.at_sites[i] * direction, slope);
}

void FigureTerms::AddPushSlope(int sample, const Vector3d& direction, Slope& slope) const {
  const std::array<double, 3> weights = CurvatureWeights(sample);
  for (int i = 0; i < 3; ++i) AddCenterSlope(sample - 1 + i, weights[i] * direction, slope);
}

// The torque is Σ m (x − about) × (x″ − g), over rods whose points move as
// their ends do. With these differences it is exactly the change in Σ m x × x′
// from one interval to the next.
FigureTerms::Moment FigureTerms::MomentAt(int sample, const MassShares& shares,
                                          const Vector3d* about) const {
  const size_t size = sites_.massive.size();
  const Vector3d origin = about ? *about : CenterAt(sample, shares);
  const Vector3d falling = problem_.gravity + (about ? Vector3d::Zero() : PushAt(sample));
  std::vector<Vector3d> accelerations;
  accelerations.reserve(size);
  for (const int site : sites_.massive)
    accelerations.emplace_back(AccelerationOf(sample, site) - falling);
  Moment moment;
  moment.levers.assign(size, Vector3d::Zero());
  moment.forces.assign(size, Vector3d::Zero());
  const auto lever = [&](int i) {
    return Vector3d(puppet_.At(sample, sites_.massive[i]) - origin);
  };
  for (const auto& [from, to, share] : shares.rods) {
    for (const auto& [near, far] : {std::pair(from, to), std::pair(to, from)}) {
      moment.levers[near] += share / 6 * (2 * lever(near) + lever(far));
      moment.forces[near] += share / 6 * (2 * accelerations[near] + accelerations[far]);
    }
  }
  for (size_t i = 0; i < size; ++i) moment.torque += moment.levers[i].cross(accelerations[i]);
  return moment;
}

void FigureTerms::AddMomentSlope(int sample, const Moment& moment, const Vector3d& axis,
                                 Slope& slope) const {
  const std::array<double, 3> weights = CurvatureWeights(sample);
  for (size_t i = 0; i < sites_.massive.size(); ++i) {
    for (int k = 0; k < 3; ++k) {
      Vector3d direction = weights[k] * axis.cross(moment.levers[i]);
      if (k == 1) direction += moment.forces[i].cross(axis);
      puppet_.AddSlope(sample - 1 + k, sites_.massive[i], direction, slope);
    }
  }
}

// The cost of one unknown's distance from the motion as it was.
void FigureTerms::AddChange(int sample, int unknown, double stiffness, const VectorXd& unknowns,
                            Terms& terms) const {
  const int stride = puppet_.unknowns_in_sample();
  const auto add = [&](double weight, const std::array<double, 3>& stencil) {
    double value = 0;
    for (int k = 0; k < 3; ++k) {
      if (stencil[k] == 0) continue;
      const int at = sample - 1 + k;
      value += stencil[k] * (unknowns[at * stride + unknown] - originals_[at].preferred[unknown]);
    }
    terms.Cost(weight * value, [&](Slope& slope) {
      for (int k = 0; k < 3; ++k) {
        if (stencil[k] != 0) slope.Add((sample - 1 + k) * stride + unknown, weight * stencil[k]);
      }
    });
  };
  const double weight = stiffness * std::sqrt(SpanOf(sample));
  const bool is_last = sample + 1 == count();
  const auto is_held = [&](int at) { return at == 0 || at + 1 == count(); };
  add(is_held(sample) ? kEndWeight : weight, {0, 1, 0});
  if (is_last) return;
  const double rate = kSpeedBeats * beat_ / (TimeOf(sample + 1) - TimeOf(sample));
  if (is_held(sample) || is_held(sample + 1)) add(stiffness, {0, -rate, rate});
  // The effort keeps the carrier smooth, and the first guess at its path has
  // corners.
  if (unknown < 3) return;
  add(weight, {0, -rate, rate});
  if (sample > 0) add(weight * std::pow(kAccelerationBeats * beat_, 2), CurvatureWeights(sample));
}

void FigureTerms::AddPose(int sample, const VectorXd& unknowns, Terms& terms) const {
  for (int axis = 0; axis < 3; ++axis) AddChange(sample, axis, kTravelStiffness, unknowns, terms);
  for (int i = 0; i < std::ssize(problem_.freedoms); ++i) {
    const Freedom& freedom = problem_.freedoms[i];
    for (int axis = 0; axis < freedom.count(); ++axis)
      AddChange(sample, puppet_.FirstUnknownOf(i) + axis, freedom.stiffness[axis], unknowns, terms);
    const int first = sample * puppet_.unknowns_in_sample() + puppet_.FirstUnknownOf(i);
    const Constraint limit{Demand::kJointLimit, freedom.joint, TimeOf(sample), kAngleTolerance};
    if (freedom.is_hinge()) {
      const double bend = originals_[sample].bends[i];
      terms.NotNegative(unknowns[first] + std::max(bend - kLeastBend, 0.0), limit,
                        [&](Slope& slope) { slope.Add(first, 1); });
      terms.NotNegative(std::max(kMostBend - bend, 0.0) - unknowns[first], limit,
                        [&](Slope& slope) { slope.Add(first, -1); });
      continue;
    }
    const Vector3d turn = unknowns.segment<3>(first);
    terms.NotNegative(freedom.limit - turn.norm(), limit, [&](Slope& slope) {
      for (int axis = 0; axis < 3; ++axis) slope.Add(first + axis, -turn.normalized()[axis]);
    });
  }
}

void FigureTerms::AddFeet(int sample, Terms& terms) const {
  const FigureSample& now = *samples_[sample];
  const Original& original = originals_[sample];
  for (size_t i = 0; i < now.planted.size(); ++i) {
    const Constraint planted{Demand::kPlanted, now.planted[i], now.time, tolerance_};
    const Vector3d shift = now.shift + original.lifts[i] * problem_.up;
    for (const int site : sites_.feet.at(now.planted[i]).pins) {
      const Vector3d off = puppet_.At(sample, site) - original.points[site] - shift;
      for (int axis = 0; axis < 3; ++axis) {
        terms.Zero(off[axis], planted, [&](Slope& slope) {
          puppet_.AddSlope(sample, site, Vector3d::Unit(axis), slope);
        });
      }
    }
  }
}

// Each is scaled to how far the figure would stray over the flight if it were
// as wrong throughout.
void FigureTerms::AddFlight(int sample, Terms& terms) const {
  constexpr double kShortestFlight = 0.4;
  const int flight = samples_[sample]->flight;
  const double seconds = std::max(flight_seconds_[flight], kShortestFlight);
  const double drift = seconds * seconds / 8;
  const double turn = drift / (problem_.size / 4);
  const Vector3d push = PushAt(sample);
  const Moment moment = MomentAt(sample, sites_.loaded, nullptr);
  for (int axis = 0; axis < 3; ++axis) {
    const Vector3d unit = Vector3d::Unit(axis);
    terms.Zero(drift * push[axis], {Demand::kFreeFall, flight, TimeOf(sample), tolerance_},
               [&](Slope& slope) { AddPushSlope(sample, drift * unit, slope); });
    terms.Zero(turn * moment.torque[axis], {Demand::kSpin, flight, TimeOf(sample), tolerance_},
               [&](Slope& slope) { AddMomentSlope(sample, moment, turn * unit, slope); });
  }
}

void FigureTerms::AddPush(int sample, Terms& terms) const {
  const Vector3d push = PushAt(sample);
  const auto cost = [&](double value, const Vector3d& direction) {
    terms.Cost(value, [&](Slope& slope) { AddPushSlope(sample, direction, slope); });
  };
  const auto keep = [&](Demand demand, double value, const Vector3d& direction) {
    terms.NotNegative(value, {demand, 0, TimeOf(sample), kPushTolerance * problem_.earth_gravity},
                      [&](Slope& slope) { AddPushSlope(sample, direction, slope); });
  };
  const double scale = std::sqrt(SpanOf(sample)) / problem_.earth_gravity;
  const double effort = kEffortWeight * sites_.load_factor * scale;
  for (int axis = 0; axis < 3; ++axis) cost(effort * push[axis], effort * Vector3d::Unit(axis));
  const double upwards = push.dot(problem_.up);
  keep(Demand::kNoPull, upwards, problem_.up);
  if (problem_.max_push) keep(Demand::kForce, *problem_.max_push - push.norm(), -push.normalized());
  const Vector3d along = push - upwards * problem_.up;
  if (const double slip = along.norm() - kFriction * upwards; slip > 0) {
    cost(kSlipWeight * scale * slip,
         kSlipWeight * scale * (along.normalized() - kFriction * problem_.up));
  }
}

// The ground's push goes through the feet at least as nearly as it did, so the figure leans into a
// leap. Coming nearer is free, or else a jolt in the old motion would have to be kept.
void FigureTerms::AddBalance(int sample, Terms& terms) const {
  const Original& original = originals_[sample];
  const Vector3d support = original.support + samples_[sample]->shift;
  const Moment moment = MomentAt(sample, sites_.loaded, &support);
  const double weight =
      kBalanceWeight * std::sqrt(SpanOf(sample)) / (problem_.earth_gravity * problem_.size);
  for (int axis = 0; axis < 3; ++axis) {
    const double was = original.imbalance[axis];
    const double torque = moment.torque[axis];
    if (torque * (torque - was) < 0) continue;
    terms.Cost(weight * (torque * was > 0 ? torque - was : torque), [&](Slope& slope) {
      AddMomentSlope(sample, moment, weight * Vector3d::Unit(axis), slope);
    });
  }
}

// It lies on the parabola through the nearest three samples.
void FigureTerms::AddWaypoint(int index, Terms& terms) const {
  const Waypoint& waypoint = problem_.waypoints[index];
  const auto after = std::ranges::lower_bound(samples_, waypoint.time, {}, &FigureSample::time);
  const int first = std::clamp(static_cast<int>(after - samples_.begin()), 1, count() - 2) - 1;
  const int site = waypoint.joint < 0 ? -1 : sites_.of_joints[waypoint.joint];
  const auto hold = [&](Demand demand, const Vector3d& wanted, double tolerance) {
    std::array<double, 3> weights;
    Vector3d off = -wanted;
    for (int k = 0; k < 3; ++k) {
      const double a = TimeOf(first + (k + 1) % 3);
      const double b = TimeOf(first + (k + 2) % 3);
      weights[k] = (demand == Demand::kPosition ? (waypoint.time - a) * (waypoint.time - b)
                                                : 2 * waypoint.time - a - b) /
                   ((TimeOf(first + k) - a) * (TimeOf(first + k) - b));
      off += weights[k] *
             (site < 0 ? CenterAt(first + k, sites_.loaded) : puppet_.At(first + k, site));
    }
    for (int axis = 0; axis < 3; ++axis) {
      terms.Zero(off[axis], {demand, index, waypoint.time, tolerance}, [&](Slope& slope) {
        for (int k = 0; k < 3; ++k) {
          const Vector3d direction = weights[k] * Vector3d::Unit(axis);
          site < 0 ? AddCenterSlope(first + k, direction, slope)
                   : puppet_.AddSlope(first + k, site, direction, slope);
        }
      });
    }
  };
  if (waypoint.position) hold(Demand::kPosition, *waypoint.position, tolerance_);
  if (waypoint.velocity)
    hold(Demand::kVelocity, *waypoint.velocity, tolerance_ / (kSpeedBeats * beat_));
}

void FigureTerms::Evaluate(const VectorXd& unknowns, Terms& terms) {
  const Avoidance::Points points = puppet_.Place(unknowns);
  for (int sample = 0; sample < count(); ++sample) {
    AddPose(sample, unknowns, terms);
    AddFeet(sample, terms);
    if (sample == 0 || sample + 1 == count()) continue;
    samples_[sample]->flight >= 0 ? AddFlight(sample, terms) : AddPush(sample, terms);
    if (!samples_[sample]->planted.empty()) AddBalance(sample, terms);
  }
  for (int i = 0; i < std::ssize(problem_.waypoints); ++i) AddWaypoint(i, terms);
  const auto stride = static_cast<int>(sites_.all.size());
  avoidance_.AddTerms(
      points,
      [&](int point, const Vector3d& direction, Slope& slope) {
        puppet_.AddSlope(point / stride, point % stride, direction, slope);
      },
      terms);
}

}  // namespace pegbar::solve
