#ifndef PEGBAR_SERVER_TOOLS_TRAILS_H_
#define PEGBAR_SERVER_TOOLS_TRAILS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "pegbar/v1/ghost_service.pb.h"
#include "server/model/snapshot.h"

namespace pegbar::tools {

// Fills in a page of about `room` bytes at most, from the range's frame number `first` on. Returns
// the number at which the next page starts, or 0 if this is the last.
absl::StatusOr<int64_t> TraceTrails(const model::Snapshot& snapshot,
                                    const v1::GetTrailsRequest& request, int64_t first, size_t room,
                                    v1::GetTrailsResponse& response);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_TRAILS_H_
