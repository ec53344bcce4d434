#ifndef PEGBAR_SERVER_TOOLS_PHYSICS_DEMANDS_H_
#define PEGBAR_SERVER_TOOLS_PHYSICS_DEMANDS_H_

#include <optional>
#include <vector>

#include "pegbar/v1/physics_tool.pb.h"
#include "server/solve/trajectory.h"
#include "server/tools/motion/motion.h"
#include "server/tools/physics/environment.h"

// What the space-time tools share: they read the same constraints, and report on them alike.

namespace pegbar::tools {

using GivenWaypoints = google::protobuf::RepeatedPtrField<v1::Waypoint>;
using GivenObstacles = google::protobuf::RepeatedPtrField<v1::Obstacle>;

// Their times are in seconds from the motion's first frame.
absl::StatusOr<std::vector<solve::Waypoint>> ReadWaypoints(const GivenWaypoints& given,
                                                           const Motion& motion);
absl::StatusOr<std::vector<solve::Obstacle>> ReadObstacles(const GivenObstacles& given);
// In kilograms. 0 means the usual one.
absl::StatusOr<double> ReadMass(double given, double usual);

// Reports a solve's progress, and keeps the reason if it is cancelled.
class SolveProgress {
 public:
  solve::KeepGoing For(const char* step);
  const absl::Status& status() const { return status_; }

 private:
  absl::Status status_;
};

// Puts a solve's outcome in the request's terms.
struct Verdict {
  const Motion& motion;  // Times count from its first frame.
  const GivenObstacles& obstacles;
  // The force that gives all the mass an acceleration of one unit a second squared.
  double newtons;

  absl::StatusOr<double> AccelerationOf(double max_force) const;
  // UNSOLVABLE, naming the constraints that are not met.
  absl::Status Refusal(const solve::Minimum& minimum) const;
  // Gives the solver's report, the cost and the peak force, or else that refusal.
  absl::Status Report(const solve::Minimum& minimum, double effort, double peak, double peak_time,
                      Plan& plan) const;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_PHYSICS_DEMANDS_H_
