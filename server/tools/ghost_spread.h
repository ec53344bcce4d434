#ifndef PEGBAR_SERVER_TOOLS_GHOST_SPREAD_H_
#define PEGBAR_SERVER_TOOLS_GHOST_SPREAD_H_

#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "pegbar/v1/ghost.pb.h"

namespace pegbar::tools {

// The world positions of a ghost's targets as (x, y, z), or with null those at the playhead.
using PositionsOf = absl::FunctionRef<absl::StatusOr<std::vector<float>>(const v1::Ghost*)>;

// Adds each ghost's share of the spread to its offset. They are in frame order.
absl::Status Spread(const v1::GhostSpread& spread, PositionsOf positions,
                    google::protobuf::RepeatedPtrField<v1::Ghost>& ghosts);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_GHOST_SPREAD_H_
