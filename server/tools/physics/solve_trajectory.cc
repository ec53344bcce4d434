#include <algorithm>
#include <cmath>

#include "server/solve/trajectory.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"
#include "server/tools/physics/demands.h"
#include "server/tools/physics/environment.h"
#include "server/tools/planners.h"

namespace pegbar::tools {
namespace {

constexpr int kMaxFrames = 100'000;
constexpr int64_t kMaxFramesTimesObstacles = 200'000;
// Keys that are nearer than this would replace each other.
constexpr double kKeyGap = 0.011;

// A waypoint between two frames gets a key of its own.
absl::StatusOr<std::vector<double>> FramesFor(const v1::SolveTrajectory& tool,
                                              const v1::FrameRange& range) {
  const double count = range.end() - range.start();
  if (count > kMaxFrames || count * tool.obstacles_size() > kMaxFramesTimesObstacles) {
    return model::Error(v1::ERROR_REASON_LIMIT_EXCEEDED, "a trajectory has at most ", kMaxFrames,
                        " frames, and ", kMaxFramesTimesObstacles,
                        " frames times obstacles; give a shorter range");
  }
  std::vector<double> frames = FramesWithin(range.start(), range.end());
  for (const v1::Waypoint& waypoint : tool.waypoints()) {
    const double frame = waypoint.frame();
    if (!(frame > range.start() && frame < range.end()) || frames.size() > 2 * kMaxFrames) continue;
    const auto after = std::ranges::lower_bound(frames, frame);
    if (*after - frame > kKeyGap && frame - after[-1] > kKeyGap) frames.insert(after, frame);
  }
  return frames;
}

absl::StatusOr<std::vector<solve::Waypoint>> WaypointsFor(const v1::SolveTrajectory& tool,
                                                          const Motion& motion, int joint) {
  ASSIGN_OR_RETURN(std::vector<solve::Waypoint> waypoints, ReadWaypoints(tool.waypoints(), motion));
  if (waypoints.empty()) {
    for (const int end : {0, motion.size() - 1}) {
      waypoints.push_back({motion.SecondsAt(end),
                           motion.hierarchy().WorldOf(motion.poses[end], joint).translation()});
    }
    return waypoints;
  }
  std::optional<double> placed;
  bool has_direction = false;
  for (int i = 0; i < tool.waypoints_size(); ++i) {
    solve::Waypoint& waypoint = waypoints[i];
    if (waypoint.joint >= 0 && waypoint.joint != joint) {
      return model::InvalidValue("waypoint ", i + 1, " is for ",
                                 motion.body->Describe(waypoint.joint),
                                 ", but the trajectory is that of ", motion.body->Describe(joint));
    }
    waypoint.time = motion.SecondsAt(motion.NearestSample(tool.waypoints(i).frame()));
    has_direction |= waypoint.velocity || (placed && *placed != waypoint.time);
    if (waypoint.position) placed = waypoint.time;
  }
  if (placed && has_direction) return waypoints;
  return model::InvalidValue(
      "the waypoints leave the path open; give positions on two frames, or a position and a "
      "velocity");
}

absl::Status Fly(const v1::SolveTrajectory& tool, Motion& motion, Plan& plan) {
  const Body& body = *motion.body;
  ASSIGN_OR_RETURN(const int joint, body.Find(tool.joint()));
  if (std::ranges::count(motion.chosen[joint].location, false) > 0)
    return model::InvalidValue("the channels leave out the location of ", body.Describe(joint));
  ASSIGN_OR_RETURN(const Environment environment, ReadEnvironment(tool.environment(), body, plan));
  ASSIGN_OR_RETURN(const double mass, ReadMass(tool.mass(), 1));
  RETURN_IF_ERROR(CheckWithin(tool.radius(), 0, 1e12, "the radius"));
  const Verdict verdict{motion, tool.obstacles(), mass * environment.meters_per_unit};

  solve::TrajectoryProblem problem{.gravity = environment.gravity,
                                   .radius = tool.radius(),
                                   .up = environment.up,
                                   .floor = environment.floor};
  for (int i = 0; i < motion.size(); ++i) problem.times.push_back(motion.SecondsAt(i));
  ASSIGN_OR_RETURN(problem.waypoints, WaypointsFor(tool, motion, joint));
  ASSIGN_OR_RETURN(problem.obstacles, ReadObstacles(tool.obstacles()));
  if (tool.has_max_force()) {
    ASSIGN_OR_RETURN(problem.max_thrust, verdict.AccelerationOf(tool.max_force()));
  }
  SolveProgress progress;
  const solve::Trajectory path = solve::FindTrajectory(problem, progress.For("finding the path"));
  RETURN_IF_ERROR(progress.status());
  RETURN_IF_ERROR(
      verdict.Report(path.minimum, path.effort, path.peak_thrust, path.peak_time, plan));
  for (int i = 0; i < motion.size(); ++i) {
    if (body.hierarchy.SpaceOf(motion.poses[i], joint).linear().determinant() == 0) {
      return Unsolvable(body.Describe(joint), " is beneath a scale of 0 at frame ",
                        motion.frames[i], ", so no location moves it");
    }
    body.hierarchy.MoveTo(motion.poses[i], joint, path.positions[i]);
  }
  return absl::OkStatus();
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::SolveTrajectory& tool) {
  ASSIGN_OR_RETURN(const MotionSource source,
                   MotionSource::Open(snapshot, tool.scope(), {.one_slot = true}));
  ASSIGN_OR_RETURN(Destination destination, Destination::Open(source, {"Trajectory"}));
  ASSIGN_OR_RETURN(std::vector<double> frames, FramesFor(tool, source.range()));
  ASSIGN_OR_RETURN(const Motion before, source.Read(*source.slots().front(), std::move(frames)));
  Motion after = before;
  RETURN_IF_ERROR(Fly(tool, after, destination.plan()));
  RETURN_IF_ERROR(WriteMotion(before, after, destination));
  return std::move(destination).Finish();
}

}  // namespace pegbar::tools
