#ifndef PEGBAR_SERVER_TOOLS_MOTION_DIFF_H_
#define PEGBAR_SERVER_TOOLS_MOTION_DIFF_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/diff.pb.h"
#include "pegbar/v1/pose.pb.h"
#include "server/model/snapshot.h"

namespace pegbar::tools {

// The format of its query is ignored.
struct MotionSide {
  model::Snapshot snapshot;
  v1::PoseQuery query;
};

struct MotionDiff {
  v1::MotionSummary summary;
  std::vector<v1::TargetDifference> targets;
  std::vector<v1::PropertyDifference> properties;
  std::vector<std::string> warnings;      // Of the comparison.
  std::vector<std::string> new_warnings;  // Of the later side's layout, that the other's lacks.
};

absl::Status CheckComparison(const v1::Comparison& comparison);

// Only the later side's query may be narrowed.
absl::StatusOr<MotionDiff> CompareMotion(const MotionSide& before, const MotionSide& after,
                                         const v1::Comparison& comparison);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_DIFF_H_
