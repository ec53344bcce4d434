#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "server/solve/figure_motion.h"
#include "server/solve/figure_tuck.h"
#include "server/tools/motion/anatomy.h"
#include "server/tools/motion/contacts.h"
#include "server/tools/motion/settings.h"
#include "server/tools/physics/demands.h"
#include "server/tools/physics/environment.h"
#include "server/tools/physics/flights.h"
#include "server/tools/physics/freedoms.h"
#include "server/tools/physics/masses.h"
#include "server/tools/physics/onward.h"
#include "server/tools/planners.h"

namespace pegbar::tools {
namespace {

using Eigen::Vector3d;

constexpr int kMaxFrames = 3600;
constexpr int64_t kMaxFramesTimesJoints = 500'000;
constexpr int64_t kMaxFramesTimesJointsTimesObstacles = 2'000'000;
// With free timing, lengths of flights are tried in steps of this ratio.
constexpr double kTimingStep = 1.15;
constexpr int kMaxTimingSteps = 5;
// Times the square of the logarithm of a flight's length over its natural one.
constexpr double kTimingCost = 3;

absl::Status CheckSize(const Motion& motion, int obstacles) {
  const int64_t work = int64_t{motion.size()} * motion.body->size();
  if (motion.size() < 3)
    return model::InvalidValue("adapting a motion needs at least three frames");
  if (motion.size() <= kMaxFrames && work <= kMaxFramesTimesJoints &&
      work * obstacles <= kMaxFramesTimesJointsTimesObstacles) {
    return absl::OkStatus();
  }
  return model::Error(v1::ERROR_REASON_LIMIT_EXCEEDED, "at most ", kMaxFrames, " frames, ",
                      kMaxFramesTimesJoints, " frames times joints, and ",
                      kMaxFramesTimesJointsTimesObstacles,
                      " of those times obstacles are adapted at once; give a shorter range");
}

// One timing of the flights, roughly solved.
struct Attempt {
  std::vector<Flight> flights;
  solve::FigureProblem problem;
  solve::FigureMotion sketch;
  double cost = std::numeric_limits<double>::infinity();
};

class Adapter {
 public:
  Adapter(const v1::AdaptMotion& tool, const Motion& motion, Plan& plan)
      : tool_(tool), motion_(motion), body_(*motion.body), plan_(plan) {}

  // `whole` begins with the range's motion, and the rest of it is moved along.
  absl::StatusOr<Motion> Adapt(const Motion& whole) {
    RETURN_IF_ERROR(ReadFigure());
    RETURN_IF_ERROR(ReadDemands());
    RETURN_IF_ERROR(ReadFloor());
    const Attempt best = tool_.free_timing() ? BestTiming() : Try(flights_);
    RETURN_IF_ERROR(progress_.status());
    if (!best.sketch.minimum.met) return verdict().Refusal(best.sketch.minimum);
    const solve::FigureMotion solved =
        solve::FinishFigure(best.problem, best.sketch, progress_.For("solving every frame"));
    RETURN_IF_ERROR(progress_.status());
    RETURN_IF_ERROR(
        verdict().Report(solved.minimum, solved.effort, solved.peak_push, solved.peak_time, plan_));
    Report(best.flights, solved);

    const FlightTiming timing = FlightTiming::Of(whole.frames, best.flights);
    Motion after = whole.Warped(timing.old_frames, timing.frames);
    std::ranges::copy(solved.poses, after.poses.begin());
    for (size_t i = solved.poses.size(); i < after.poses.size(); ++i) {
      const Vector3d old = body_.hierarchy.WorldOf(after.poses[i], base_.carrier).translation();
      body_.hierarchy.MoveTo(after.poses[i], base_.carrier,
                             old + best.problem.samples.back().shift);
    }
    return after;
  }

 private:
  Verdict verdict() const {
    return {motion_, tool_.obstacles(), masses_.Total() * environment_.meters_per_unit};
  }

  absl::Status CheckCarried(int joint) const {
    if (body_.hierarchy.IsWithin(joint, base_.carrier)) return absl::OkStatus();
    return model::InvalidValue(body_.Describe(joint), " does not hang from ",
                               body_.Describe(base_.carrier), ", which carries the body");
  }

  absl::Status ReadFigure() {
    RETURN_IF_ERROR(body_.NeedSkeleton("adapting a motion"));
    RETURN_IF_ERROR(CheckSize(motion_, tool_.obstacles_size()));
    ASSIGN_OR_RETURN(environment_, ReadEnvironment(tool_.environment(), body_, plan_));
    base_ = {.hierarchy = body_.hierarchy,
             .carrier = CarrierOf(motion_),
             .size = HeightOf(motion_),
             .up = environment_.up,
             .gravity = environment_.gravity,
             .earth_gravity = kStandardGravity / environment_.meters_per_unit};
    if (std::ranges::count(motion_.chosen[base_.carrier].location, false) > 0) {
      return model::InvalidValue("the channels leave out the location of ",
                                 body_.Describe(base_.carrier), ", which carries the body");
    }
    ASSIGN_OR_RETURN(own_mass_, ReadMass(tool_.mass(), kAdultMass));
    masses_ = Masses::Of(motion_, own_mass_);
    base_.body = masses_.segments;
    RETURN_IF_ERROR(masses_.AddLoads(tool_.loads(), body_));
    base_.loads.assign(masses_.segments.begin() + std::ssize(base_.body), masses_.segments.end());
    for (const solve::Segment& segment : masses_.segments) {
      for (const int joint : {segment.from.joint, segment.to.joint})
        RETURN_IF_ERROR(CheckCarried(joint));
    }
    ASSIGN_OR_RETURN(contacts_, ContactsFrom(motion_, tool_.contacts(), tool_.settings()));
    if (tool_.contacts().empty()) WidenContacts(motion_, contacts_);
    for (const Contact& contact : contacts_.list) RETURN_IF_ERROR(CheckCarried(contact.joint));
    base_.freedoms = FreedomsOf(motion_, base_.carrier, contacts_.feet);
    return absl::OkStatus();
  }

  absl::Status ReadDemands() {
    ASSIGN_OR_RETURN(flights_, FindFlights(motion_, tool_.flights(), contacts_));
    if (contacts_.list.empty() && tool_.flights().empty())
      return Unsolvable("no foot is planted in the range; give the contacts, or the flights");
    ASSIGN_OR_RETURN(const auto offset,
                     OptionalVectorFrom(tool_.landing_offset(), "the landing offset"));
    offset_ = offset.value_or(Vector3d::Zero());
    if (!offset_.isZero(0) && (flights_.empty() || !IsLaunched(flights_.back()))) {
      return Unsolvable(
          "the landing offset needs a flight, but the figure does not take off in the range; give "
          "the flights");
    }
    ASSIGN_OR_RETURN(base_.obstacles, ReadObstacles(tool_.obstacles()));
    ASSIGN_OR_RETURN(base_.waypoints, ReadWaypoints(tool_.waypoints(), motion_));
    for (const solve::Waypoint& waypoint : base_.waypoints) {
      if (waypoint.joint >= 0) RETURN_IF_ERROR(CheckCarried(waypoint.joint));
    }
    if (tool_.has_max_force()) {
      ASSIGN_OR_RETURN(base_.max_push, verdict().AccelerationOf(tool_.max_force()));
    }
    return absl::OkStatus();
  }

  absl::Status ReadFloor() {
    base_.old_floor = contacts_.floor;
    if (!environment_.floor) return absl::OkStatus();
    const double floor = *environment_.floor;
    const double sunk = (floor - contacts_.floor) / base_.size;
    if (sunk > 0.05 && !contacts_.list.empty()) {
      return Unsolvable("the floor, at ", floor, ", is above where the feet stand, at ",
                        contacts_.floor);
    }
    base_.floor_is_firm = sunk > -0.02;
    if (base_.floor_is_firm) base_.old_floor = floor;
    return absl::OkStatus();
  }

  // A flight that began before the range cannot be aimed elsewhere.
  bool IsLaunched(const Flight& flight) const { return flight.take_off >= motion_.frames.front(); }

  // A jumper's trunk tips towards where they go, from the crouch until they have risen again. That
  // guards against a fall, which no cost here knows of.
  Vector3d LeanAt(double frame) const {
    constexpr double kEaseSeconds = 0.6;
    constexpr double kShareOfLaunch = 0.55;
    const Vector3d axis = base_.up.cross(offset_);
    const double ease = kEaseSeconds * motion_.frames_per_second;
    const auto eased = [](double x) { return x >= 1 ? 1 : std::max(x, 0.0) * x * (3 - 2 * x); };
    double near = 0;
    for (const Flight& flight : flights_) {
      const double away = std::max(flight.take_off - frame, frame - flight.landing);
      near = std::max(near, eased(1 - away / ease));
    }
    const double inside = std::min(frame - motion_.frames.front(), motion_.frames.back() - frame);
    const double launch = std::atan2(axis.norm(), 0.8 * base_.size);
    return kShareOfLaunch * launch * near * eased(inside / ease) * axis.normalized();
  }

  solve::FigureSample SampleAt(double frame, double old_frame) const {
    solve::FigureSample sample{(frame - motion_.frames.front()) / motion_.frames_per_second,
                               motion_.At(old_frame)};
    for (int i = 0; i < std::ssize(flights_) && old_frame > flights_[i].take_off; ++i) {
      const Flight& flight = flights_[i];
      if (old_frame < flight.landing) sample.flight = i;
      if (!IsLaunched(flight)) continue;
      const double end = std::min(flight.landing, motion_.frames.back());
      sample.shift +=
          std::min((old_frame - flight.take_off) / (end - flight.take_off), 1.0) * offset_;
      // In flight, the floor is the lower of the two.
      const double rise = offset_.dot(base_.up);
      sample.floor += sample.flight == i ? std::min(rise, 0.0) : rise;
    }
    sample.lean = LeanAt(old_frame);
    sample.floor = environment_.floor.value_or(sample.floor + contacts_.floor);
    if (sample.flight >= 0) return sample;
    for (const Contact& contact : contacts_.list) {
      if (old_frame >= motion_.frames[contact.first] && old_frame <= motion_.frames[contact.last] &&
          std::ranges::count(sample.planted, contact.joint) == 0) {
        sample.planted.push_back(contact.joint);
      }
    }
    return sample;
  }

  Attempt Try(std::vector<Flight> flights) {
    Attempt attempt{std::move(flights), base_};
    const FlightTiming timing = FlightTiming::Of(motion_.frames, attempt.flights);
    for (size_t i = 0; i < timing.frames.size(); ++i)
      attempt.problem.samples.push_back(SampleAt(timing.frames[i], timing.old_frames[i]));
    for (int i = 0; i < tool_.waypoints_size(); ++i) {
      const double frame = NewFrameOf(tool_.waypoints(i).frame(), attempt.flights);
      attempt.problem.waypoints[i].time = (frame - motion_.frames[0]) / motion_.frames_per_second;
    }
    solve::TuckOverObstacles(attempt.problem);
    attempt.sketch = solve::SketchFigure(attempt.problem, progress_.For("sketching the motion"));
    if (attempt.sketch.minimum.met) attempt.cost = attempt.sketch.minimum.cost;
    return attempt;
  }

  // How many times longer it would last if the figure left the ground with the energy that it takes
  // to rise as high as it did.
  double NaturalStretchOf(const Flight& flight) const {
    const Masses unloaded{base_.body};
    const auto height = [&](double share) {
      const solve::Pose pose = motion_.At(flight.take_off + share * flight.length());
      return unloaded.CenterOf(body_.hierarchy, pose).dot(base_.up);
    };
    const double rise = (height(0.5) - (height(0) + height(1)) / 2) * own_mass_ / masses_.Total();
    if (rise <= 0 || base_.gravity.isZero(0)) return 1;
    const double frames = std::sqrt(8 * rise / base_.gravity.norm()) * motion_.frames_per_second;
    return std::clamp(frames / flight.length(), 0.25, 4.0);
  }

  Attempt TryTiming(int steps) {
    std::vector<Flight> flights = flights_;
    const double stretch = std::pow(kTimingStep, steps);
    double cost = 0;
    int room = kMaxFrames;
    for (Flight& flight : flights) {
      if (!flight.whole) continue;
      const double length = std::max(flight.length() * NaturalStretchOf(flight) * stretch, 2.0);
      flight.added_frames = std::min(static_cast<int>(std::round(length - flight.length())), room);
      room -= flight.added_frames;
      cost += kTimingCost * std::log(stretch) * std::log(stretch);
    }
    Attempt attempt = Try(std::move(flights));
    attempt.cost += cost;
    return attempt;
  }

  // Goes from the natural timing towards longer flights, or else shorter ones, while that pays.
  Attempt BestTiming() {
    Attempt best = TryTiming(0);
    if (std::ranges::none_of(flights_, &Flight::whole)) return best;
    for (const int way : {1, -1}) {
      bool improved = false;
      for (int step = 1; step <= kMaxTimingSteps && progress_.status().ok(); ++step) {
        Attempt next = TryTiming(way * step);
        if (next.cost < best.cost) {
          best = std::move(next);
          improved = true;
        } else if (best.sketch.minimum.met) {
          break;
        }
      }
      if (improved) break;
    }
    return best;
  }

  void Report(const std::vector<Flight>& flights, const solve::FigureMotion& solved) {
    constexpr double kMostBodyWeights = 8;
    for (size_t i = 0; i < flights.size(); ++i) {
      const std::string number = i == 0 ? "" : model::Text("_", i + 1);
      const double first = std::max(flights[i].take_off, motion_.frames.front());
      const double last = std::min(flights[i].landing, motion_.frames.back());
      Measure(plan_, "take_off" + number, NewFrameOf(first, flights));
      Measure(plan_, "landing" + number, NewFrameOf(last, flights));
    }
    const double weights = solved.peak_push / base_.earth_gravity * masses_.Total() / own_mass_;
    if (weights > kMostBodyWeights && !tool_.has_max_force()) {
      plan_.warnings.push_back(
          model::Text("the ground pushes with ", std::round(weights),
                      " times the figure's weight, which is more than a person can"));
    }
  }

  const v1::AdaptMotion& tool_;
  const Motion& motion_;
  const Body& body_;
  Plan& plan_;
  SolveProgress progress_;
  Environment environment_;
  double own_mass_ = 0;
  Masses masses_;
  Contacts contacts_;
  std::vector<Flight> flights_;
  Vector3d offset_ = Vector3d::Zero();
  solve::FigureProblem base_;  // Without samples.
};

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::AdaptMotion& tool) {
  const bool moves_on = tool.free_timing() ||
                        std::ranges::any_of(tool.landing_offset(), [](double x) { return x != 0; });
  return ChangeOnward(snapshot, tool.scope(), "Adapt", moves_on,
                      [&](const Motion& range, const Motion& whole, Plan& plan) {
                        return Adapter(tool, range, plan).Adapt(whole);
                      });
}

}  // namespace pegbar::tools
