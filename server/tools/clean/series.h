#ifndef PEGBAR_SERVER_TOOLS_CLEAN_SERIES_H_
#define PEGBAR_SERVER_TOOLS_CLEAN_SERIES_H_

#include <span>
#include <vector>

#include "pegbar/v1/tool_scope.pb.h"
#include "server/model/snapshot.h"
#include "server/solve/spikes.h"
#include "server/tools/motion/motion.h"

// Filters for the properties of a Motion, each as a series in time.

namespace pegbar::tools {

// At which ends of a scope's range other motion follows, which a result must meet.
struct Joins {
  static absl::StatusOr<Joins> Of(const model::Snapshot& snapshot, const v1::ToolScope& scope);

  bool start = false;
  bool end = false;
};

// Those of a joint that are both animated and chosen.
Parts PartsToChange(const Motion& motion, int joint);
// It is chosen, and its numbers can be added up.
bool CanAddUp(const PropertyTrack& track);

// Fails unless the frame rate can hold a wave of so many hertz.
absl::Status CheckCutoff(double hertz, const Motion& motion);

// A share of the way to the motion without what is above a frequency. That share fades out towards
// the joins.
absl::StatusOr<Motion> LowPassed(const Motion& motion, double hertz, double share, Joins joins);

struct JointSpike {
  model::Role role;  // kQuaternion for a rotation, whose size is in radians.
  solve::Spike spike;
};

// Mends those of a joint's parts to change. `least` in the rules is for locations.
std::vector<JointSpike> MendSpikes(const solve::SpikeRules& rules, int joint, Motion& motion);

// Those of a track, if it is chosen. Returns how many there were.
size_t MendSpikes(solve::SpikeRules rules, std::span<const double> frames, PropertyTrack& track);

// The defaults for a motion.
solve::SpikeRules SpikeRulesFor(const Motion& motion, Joins joins);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_CLEAN_SERIES_H_
