#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "server/model/timing.h"
#include "server/solve/figure_motion.h"
#include "server/tools/events.h"
#include "server/tools/motion/anatomy.h"
#include "server/tools/motion/contacts.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"
#include "server/tools/physics/demands.h"
#include "server/tools/physics/environment.h"
#include "server/tools/physics/flights.h"
#include "server/tools/physics/freedoms.h"
#include "server/tools/physics/masses.h"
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
    if (!offset_.isZero(0) && flights_.empty()) {
      return Unsolvable(
          "the landing offset needs a flight, but a foot is planted on every frame; give the "
          "flights");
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

  solve::FigureSample SampleAt(double frame, double old_frame) const {
    solve::FigureSample sample{(frame - motion_.frames.front()) / motion_.frames_per_second,
                               motion_.At(old_frame)};
    for (int i = 0; i < std::ssize(flights_) && old_frame > flights_[i].take_off; ++i) {
      const double share = (old_frame - flights_[i].take_off) / flights_[i].length();
      // In flight, the floor is the lower of the two.
      const double rise = offset_.dot(base_.up);
      sample.floor += share < 1 ? std::min(rise, 0.0) : rise;
      sample.shift += std::min(share, 1.0) * offset_;
      if (share < 1) sample.flight = i;
    }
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
      plan_.warnings.push_back(absl::StrFormat(
          "the ground pushes with %.0f times the figure's weight, which is more than a person can",
          weights));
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

// The source of all that changes, which takes in the keys after the range if they move along.
absl::StatusOr<MotionSource> WithAllAfter(const MotionSource& source, const v1::AdaptMotion& tool) {
  const bool moves =
      tool.free_timing() || std::ranges::any_of(tool.landing_offset(), [](double x) { return x; });
  if (!moves || source.is_whole() || tool.scope().has_to_animation()) return source;
  ASSIGN_OR_RETURN(const auto keys, model::KeyRangeOf(source.snapshot(), *source.animation()));
  if (!keys || keys->end() <= source.range().end()) return source;
  v1::ToolScope scope = tool.scope();
  scope.clear_named_range();
  scope.mutable_range()->set_start(source.range().start());
  scope.mutable_range()->set_end(keys->end());
  return MotionSource::Open(source.snapshot(), scope, {.one_slot = true});
}

absl::Status FollowTiming(const Motion& before, const Motion& after, Destination& destination) {
  const MotionSource& source = destination.source();
  if (!source.is_whole() && !destination.is_new_animation()) {
    v1::FrameRange range = source.range();
    range.set_end(std::max(range.end(), after.frames.back()));
    destination.Cover(range);
  }
  ASSIGN_OR_RETURN(const std::vector<Occurrence> events,
                   FindEventsWithin({source.snapshot(), source.animation()}, source.range()));
  if (!events.empty() || source.animation()->Slots().size() > 1) {
    destination.plan().warnings.push_back(
        model::Text("the motion's length changed by ", after.frames.back() - before.frames.back(),
                    " frames, but events and other slots keep theirs"));
  }
  return absl::OkStatus();
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::AdaptMotion& tool) {
  ASSIGN_OR_RETURN(const MotionSource source,
                   MotionSource::Open(snapshot, tool.scope(), {.one_slot = true}));
  ASSIGN_OR_RETURN(const MotionSource changed, WithAllAfter(source, tool));
  ASSIGN_OR_RETURN(Destination destination, Destination::Open(changed, {"Adapt"}));
  const model::Record& slot = *source.slots().front();
  ASSIGN_OR_RETURN(const Motion motion, source.Read(slot));
  Motion before = motion;
  if (const double end = changed.range().end(); end > source.range().end()) {
    RETURN_IF_ERROR(CheckMotionSize(*motion.body, end - source.range().start()));
    const std::vector<double> rest = FramesWithin(motion.frames.back(), end);
    before.frames.insert(before.frames.end(), rest.begin() + 1, rest.end());
    ASSIGN_OR_RETURN(before, changed.Read(slot, before.frames));
  }
  ASSIGN_OR_RETURN(const Motion after, Adapter(tool, motion, destination.plan()).Adapt(before));
  if (after.frames != before.frames) RETURN_IF_ERROR(FollowTiming(before, after, destination));
  RETURN_IF_ERROR(WriteMotion(before, after, destination));
  return std::move(destination).Finish();
}

}  // namespace pegbar::tools
