#ifndef PEGBAR_SERVER_RPC_GHOSTS_H_
#define PEGBAR_SERVER_RPC_GHOSTS_H_

#include "absl/status/statusor.h"
#include "pegbar/v1/ghost_service.pb.h"
#include "server/library/reader.h"
#include "server/tools/ghost_set.h"

// The unary answers of GhostService.

namespace pegbar::rpc {

absl::StatusOr<v1::GetGhostsResponse> Answer(const library::Reader& reader,
                                             const v1::GetGhostsRequest& request);
absl::StatusOr<v1::GetTrailsResponse> Answer(const library::Reader& reader,
                                             const v1::GetTrailsRequest& request);

// How many ghosts' numbers fit in a message beside `taken` bytes. That may be none.
absl::StatusOr<int> GhostsThatFit(const tools::GhostSet& set, size_t taken);

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_GHOSTS_H_
