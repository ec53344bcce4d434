#include <algorithm>
#include <numbers>
#include <set>
#include <tuple>

#include "server/model/cancellation.h"
#include "server/model/limits.h"
#include "server/solve/free_motion.h"
#include "server/solve/rotation.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"
#include "server/tools/physics/environment.h"
#include "server/tools/planners.h"
#include "server/tools/rig/overrule.h"
#include "server/tools/rounded.h"

namespace pegbar::tools {
namespace {

using Eigen::Quaterniond;
using Eigen::Vector3d;
using Eigen::VectorXd;
using model::InvalidValue;
using model::Quoted;
using model::Role;

constexpr double kLargest = 1e12;
constexpr int kMostConditions = 1024;
// In frames: how far apart the three samples are that tell how a property arrives.
constexpr double kArrivalStep = 0.125;

struct Condition {
  const v1::InitialCondition* given;
  model::Path path;
  int joint = -1;  // If it is of a transform of the body.

  // Parents come first, as locations and rotations move in the world.
  auto Order() const { return std::tuple(joint, path.role); }
};

// Empty numbers give `usual`, which also has the right size.
absl::StatusOr<VectorXd> NumbersOr(const Numbers& numbers, const VectorXd& usual,
                                   const std::string& what) {
  if (numbers.empty()) return usual;
  if (numbers.size() != usual.size())
    return InvalidValue(what, " has ", numbers.size(), " numbers, and needs ", usual.size());
  for (const double number : numbers)
    RETURN_IF_ERROR(CheckWithin(number, -kLargest, kLargest, "a number of " + what));
  return VectorXd(VectorXd::Map(numbers.data(), numbers.size()));
}

absl::StatusOr<Condition> ReadCondition(const v1::InitialCondition& given, const Body& body) {
  Condition condition{&given};
  ASSIGN_OR_RETURN(condition.path, model::ParsePath(given.path()));
  const model::Path& path = condition.path;
  if (path.role != Role::kOther && (path.moves_joint || path.owner_size == 0)) {
    ASSIGN_OR_RETURN(condition.joint, body.Find(path.joint));
    if (path.index) {
      return InvalidValue(Quoted(given.path()), " is one component; simulate ",
                          Quoted(path.property), ", and choose the channels that may change");
    }
  } else if (model::IsRotation(path.role)) {
    return InvalidValue(Quoted(given.path()), " is the rotation of neither a joint nor the slot");
  }
  RETURN_IF_ERROR(CheckWithin(given.drag(), 0, 1e6, "the drag"));
  RETURN_IF_ERROR(CheckWithin(given.bounce(), 0, 1, "the bounce"));
  RETURN_IF_ERROR(CheckWithin(given.radius(), 0, kLargest, "the radius"));
  RETURN_IF_ERROR(CheckWithin(given.friction(), 0, 1e6, "the friction"));
  return condition;
}

absl::StatusOr<std::vector<Condition>> ReadConditions(const v1::Simulate& tool, const Body& body) {
  if (tool.conditions().empty()) return InvalidValue("give at least one property to simulate");
  if (tool.conditions_size() > kMostConditions)
    return model::LimitExceeded("at most ", kMostConditions, " properties are simulated at once");
  std::vector<Condition> conditions;
  std::set<std::string> seen;
  for (const v1::InitialCondition& given : tool.conditions()) {
    ASSIGN_OR_RETURN(Condition each, ReadCondition(given, body));
    const bool turns = model::IsRotation(each.path.role);
    if (!seen.insert(turns ? body.PathOf(each.joint, Role::kEuler) : each.path.ToString()).second)
      return InvalidValue(Quoted(given.path()), " is given twice");
    const bool falls = each.joint >= 0 && each.path.role == Role::kLocation;
    if (given.bounce() + given.radius() + given.friction() > 0 &&
        !(falls && tool.environment().has_floor())) {
      return InvalidValue("a bounce, radius or friction needs a location and a floor, but ",
                          falls ? "there is no floor" : Quoted(given.path()) + " is no location");
    }
    conditions.push_back(std::move(each));
  }
  std::ranges::stable_sort(conditions, {}, &Condition::Order);
  return conditions;
}

std::vector<Placed> PlacedBy(std::span<const Condition> conditions) {
  std::vector<Placed> placed;
  for (const Condition& each : conditions) {
    if (each.joint < 0) continue;
    if (each.path.role == Role::kLocation) placed.push_back({each.joint});
    if (model::IsRotation(each.path.role)) placed.push_back({each.joint, std::nullopt, true});
  }
  return placed;
}

class Simulation {
 public:
  // `arrival` has the three samples that end on the motion's first.
  Simulation(const Motion& arrival, const v1::Environment& environment, Motion& motion, Plan& plan)
      : arrival_(arrival),
        environment_(environment),
        hierarchy_(motion.hierarchy()),
        motion_(motion),
        plan_(plan) {}

  absl::Status Run(const Condition& condition) {
    given_ = condition.given;
    if (condition.joint < 0) return RunProperty(condition.path);
    if (condition.path.role == Role::kLocation) return RunLocation(condition.joint);
    if (condition.path.role == Role::kScale) return RunScale(condition.joint);
    return RunRotation(condition.joint, condition.path.role);
  }

 private:
  std::string Its(std::string_view what) const {
    return model::Text("the ", what, " of ", Quoted(given_->path()));
  }

  double StepTo(int sample) const {
    return motion_.SecondsAt(sample) - motion_.SecondsAt(sample - 1);
  }

  struct Rates {
    VectorXd velocity;
    VectorXd acceleration;
  };
  // `at` gives the value on each sample of the arrival.
  absl::StatusOr<Rates> RatesOf(absl::FunctionRef<VectorXd(int)> at) const {
    const VectorXd arriving = (at(0) - 4 * at(1) + 3 * at(2)) / arrival_.SecondsAt(2);
    Rates rates;
    ASSIGN_OR_RETURN(rates.velocity, NumbersOr(given_->velocity(), arriving, Its("velocity")));
    ASSIGN_OR_RETURN(
        rates.acceleration,
        NumbersOr(given_->acceleration(), VectorXd::Zero(arriving.size()), Its("acceleration")));
    return rates;
  }

  absl::Status RunLocation(int joint) {
    ASSIGN_OR_RETURN(const Environment world, ReadEnvironment(environment_, *motion_.body, plan_));
    ASSIGN_OR_RETURN(const Vector3d location,
                     NumbersOr(given_->value(), motion_.poses[0][joint].location, Its("value")));
    ASSIGN_OR_RETURN(const Rates rates, RatesOf([&](int i) -> VectorXd {
                       return hierarchy_.WorldOf(arrival_.poses[i], joint).translation();
                     }));
    solve::FreeParticle particle{hierarchy_.SpaceOf(motion_.poses[0], joint) * location,
                                 rates.velocity, rates.acceleration + world.gravity,
                                 given_->drag()};
    if (world.floor) {
      const double height = *world.floor + given_->radius();
      particle.floor = {world.up, height, given_->bounce(), given_->friction()};
      const double depth = height - particle.position.dot(world.up);
      particle.position += std::max(depth, 0.0) * world.up;
      if (depth > 1e-5 * (1 + std::abs(height)))
        plan_.warnings.push_back(model::Text(Its("start"), " lies ", Rounded(depth),
                                             " units into the floor, and is lifted out"));
    }
    for (int i = 0; i < motion_.size(); ++i) {
      RETURN_IF_ERROR(model::ReportProgress("simulating", i, motion_.size()));
      if (i > 0) particle.Advance(StepTo(i));
      if (!hierarchy_.SpaceOf(motion_.poses[i], joint).inverse().matrix().allFinite())
        return Unsolvable(motion_.body->Describe(joint), " lies beneath a scale of 0 at frame ",
                          motion_.frames[i]);
      hierarchy_.MoveTo(motion_.poses[i], joint, particle.position);
    }
    return absl::OkStatus();
  }

  absl::Status SetFirstRotation(int joint, Role role) {
    if (given_->value().empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(
        const VectorXd value,
        NumbersOr(given_->value(), VectorXd::Zero(model::WidthOf(role)), Its("value")));
    Quaterniond& rotation = motion_.poses[0][joint].rotation;
    if (role == Role::kEuler) {
      rotation = solve::FromEuler(value, motion_.forms[joint].order);
      motion_.forms[joint].first_angles = value;
    } else if (role == Role::kAxisAngle) {
      rotation = solve::FromAxisAngle(value);
    } else {
      ASSIGN_OR_RETURN(const auto quaternion, OptionalRotationFrom(given_->value(), Its("value")));
      rotation = quaternion.value_or(rotation);
    }
    return absl::OkStatus();
  }

  absl::Status RunRotation(int joint, Role role) {
    RETURN_IF_ERROR(SetFirstRotation(joint, role));
    const auto in = [&](const solve::Pose& pose) {
      return solve::RotationOf(hierarchy_.WorldOf(pose, joint));
    };
    ASSIGN_OR_RETURN(
        const Rates rates, RatesOf([&](int i) -> VectorXd {
          return solve::ToRotationVector(in(arrival_.poses[i]) * in(arrival_.poses[2]).conjugate());
        }));
    solve::FreeSpin spin{in(motion_.poses[0]), rates.velocity, rates.acceleration, given_->drag()};
    double fastest = spin.velocity.norm();
    for (int i = 1; i < motion_.size(); ++i) {
      RETURN_IF_ERROR(model::ReportProgress("simulating", i, motion_.size()));
      spin.Advance(StepTo(i));
      fastest = std::max(fastest, spin.velocity.norm());
      hierarchy_.TurnTo(motion_.poses[i], joint, spin.rotation);
    }
    if (fastest / motion_.frames_per_second > std::numbers::pi) {
      plan_.warnings.push_back(Its("velocity") +
                               " is over half a turn a frame, so it is right only on whole frames; "
                               "it is in radians a second");
    }
    return absl::OkStatus();
  }

  // As [sample, component].
  absl::StatusOr<Eigen::MatrixXd> Integrate(absl::FunctionRef<VectorXd(int)> arriving) const {
    ASSIGN_OR_RETURN(const VectorXd value, NumbersOr(given_->value(), arriving(2), Its("value")));
    ASSIGN_OR_RETURN(const Rates rates, RatesOf(arriving));
    Eigen::MatrixXd values(motion_.size(), value.size());
    for (int i = 0; i < motion_.size(); ++i) {
      const solve::Drift drift(given_->drag(), motion_.SecondsAt(i));
      values.row(i) = value + drift.Travel(rates.velocity, rates.acceleration);
    }
    return values;
  }

  absl::Status RunScale(int joint) {
    ASSIGN_OR_RETURN(const Eigen::MatrixXd values,
                     Integrate([&](int i) -> VectorXd { return arrival_.poses[i][joint].scale; }));
    for (int i = 0; i < motion_.size(); ++i) motion_.poses[i][joint].scale = values.row(i);
    return absl::OkStatus();
  }

  absl::Status RunNewProperty(const model::Path& path) {
    const int width = path.index ? 1 : given_->value_size();
    if (given_->value().empty())
      return InvalidValue(Quoted(given_->path()),
                          " is not animated; give the value that it starts with");
    RETURN_IF_ERROR(CheckWithin(width, 1, model::kMaxComponents, Its("count of components")));
    numbers_added_ += static_cast<double>(width) * motion_.size();
    RETURN_IF_ERROR(CheckMotionSize(Body::Of({}), numbers_added_));
    PropertyTrack track{path.ToString()};
    ASSIGN_OR_RETURN(track.values,
                     Integrate([&](int) -> VectorXd { return VectorXd::Zero(width); }));
    motion_.properties.push_back(std::move(track));
    return absl::OkStatus();
  }

  absl::Status RunProperty(const model::Path& path) {
    const PropertyTrack* old = arrival_.Track(path.property);
    PropertyTrack* track = motion_.Track(path.property);
    if (!old || !track) return RunNewProperty(path);
    if (track->is_discrete())
      return InvalidValue(Quoted(given_->path()), " changes in steps, and has no velocity");
    const int first = path.index.value_or(0);
    if (first >= track->values.cols())
      return InvalidValue(Quoted(path.property), " has only ", track->values.cols(), " components");
    const Eigen::Index width = path.index ? 1 : track->values.cols();
    ASSIGN_OR_RETURN(const Eigen::MatrixXd values, Integrate([&](int i) -> VectorXd {
                       return old->values.row(i).segment(first, width);
                     }));
    track->values.middleCols(first, width) = values;
    return absl::OkStatus();
  }

  const Motion& arrival_;
  const v1::Environment& environment_;
  const solve::Hierarchy& hierarchy_;
  Motion& motion_;
  Plan& plan_;
  const v1::InitialCondition* given_ = nullptr;  // That which is being run.
  double numbers_added_ = 0;
};

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::Simulate& tool) {
  ASSIGN_OR_RETURN(const MotionSource source,
                   MotionSource::Open(snapshot, tool.scope(), {.one_slot = true}));
  ASSIGN_OR_RETURN(Destination destination, Destination::Open(source, {"Simulation"}));
  const model::Record& slot = *source.slots().front();
  ASSIGN_OR_RETURN(const Motion before, source.Read(slot));
  const double start = before.frames.front();
  ASSIGN_OR_RETURN(const Motion arrival,
                   source.Read(slot, {start - 2 * kArrivalStep, start - kArrivalStep, start}));
  ASSIGN_OR_RETURN(const std::vector<Condition> conditions, ReadConditions(tool, *before.body));
  Motion after = before;
  after.loops = false;
  Simulation simulation(arrival, tool.environment(), after, destination.plan());
  for (const Condition& condition : conditions) RETURN_IF_ERROR(simulation.Run(condition));
  RETURN_IF_ERROR(NoteIfRigOverrules(snapshot, tool.scope(), after, PlacedBy(conditions), 0,
                                     after.size() - 1, destination.plan()));
  RETURN_IF_ERROR(WriteMotion(before, after, destination));
  return std::move(destination).Finish();
}

}  // namespace pegbar::tools
