#include "server/model/cancellation.h"
#include "server/tools/clean/series.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"
#include "server/tools/planners.h"

namespace pegbar::tools {
namespace {

constexpr int kLongestSpike = 30;

// Returns how many there were.
absl::StatusOr<size_t> Mend(const solve::SpikeRules& rules, Motion& motion) {
  size_t count = 0;
  for (int joint = 0; joint < motion.body->size(); ++joint) {
    RETURN_IF_ERROR(model::ReportProgress("finding spikes", joint, motion.body->size()));
    count += MendSpikes(rules, joint, motion).size();
  }
  for (PropertyTrack& track : motion.properties) {
    RETURN_IF_ERROR(model::CheckCancelled());
    count += MendSpikes(rules, motion.frames, track);
  }
  return count;
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::RemoveSpikes& tool) {
  if (tool.threshold() != 0)
    RETURN_IF_ERROR(CheckWithin(tool.threshold(), 1, 1e6, "the threshold"));
  RETURN_IF_ERROR(CheckWithin(tool.max_frames(), 0, kLongestSpike, "the longest spike"));
  ASSIGN_OR_RETURN(const Joins joins, Joins::Of(snapshot, tool.scope()));
  size_t count = 0;
  const auto mend = [&](Motion& motion, Plan&) -> absl::Status {
    solve::SpikeRules rules = SpikeRulesFor(motion, joins);
    if (tool.threshold() != 0) rules.threshold = tool.threshold();
    if (tool.max_frames() != 0) rules.longest = tool.max_frames();
    ASSIGN_OR_RETURN(const size_t mended, Mend(rules, motion));
    count += mended;
    return absl::OkStatus();
  };
  ASSIGN_OR_RETURN(Plan plan, ChangeMotion(snapshot, tool.scope(), "Despike", {}, mend));
  Measure(plan, "spikes", static_cast<double>(count));
  return plan;
}

}  // namespace pegbar::tools
