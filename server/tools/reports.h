#ifndef PEGBAR_SERVER_TOOLS_REPORTS_H_
#define PEGBAR_SERVER_TOOLS_REPORTS_H_

#include "absl/status/statusor.h"
#include "pegbar/v1/tool_service.pb.h"
#include "server/model/snapshot.h"

// The tools that only measure. They ignore the request's `read`, and leave the revision unset.

namespace pegbar::tools {

absl::StatusOr<v1::CheckMotionResponse> CheckMotion(const model::Snapshot& snapshot,
                                                    const v1::CheckMotionRequest& request);
absl::StatusOr<v1::FindTransitionsResponse> FindTransitions(
    const model::Snapshot& snapshot, const v1::FindTransitionsRequest& request);
absl::StatusOr<v1::MapJointsResponse> MapJoints(const model::Snapshot& snapshot,
                                                const v1::MapJointsRequest& request);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_REPORTS_H_
