#include "server/tools/clean/series.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"
#include "server/tools/planners.h"

namespace pegbar::tools {

Planned MakePlan(const model::Snapshot& snapshot, const v1::SmoothMotion& tool) {
  constexpr double kUsualCutoff = 6;
  const double cutoff = tool.cutoff() == 0 ? kUsualCutoff : tool.cutoff();
  const double strength = tool.has_strength() ? tool.strength() : 1;
  RETURN_IF_ERROR(CheckWithin(strength, 0, 1, "the strength"));
  ASSIGN_OR_RETURN(const Joins joins, Joins::Of(snapshot, tool.scope()));
  const auto smooth = [&](Motion& motion, Plan&) -> absl::Status {
    RETURN_IF_ERROR(CheckCutoff(cutoff, motion));
    ASSIGN_OR_RETURN(motion, LowPassed(motion, cutoff, strength, joins));
    return absl::OkStatus();
  };
  return ChangeMotion(snapshot, tool.scope(), "Smooth", {}, smooth);
}

}  // namespace pegbar::tools
