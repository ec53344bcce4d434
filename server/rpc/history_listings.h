#ifndef PEGBAR_SERVER_RPC_HISTORY_LISTINGS_H_
#define PEGBAR_SERVER_RPC_HISTORY_LISTINGS_H_

#include "absl/status/statusor.h"
#include "pegbar/v1/history_service.pb.h"
#include "server/library/reader.h"

// The unary answers of HistoryService.

namespace pegbar::rpc {

absl::StatusOr<v1::ListHistoryResponse> Answer(const library::Reader& reader,
                                               const v1::ListHistoryRequest& request);
absl::StatusOr<v1::BlameKeysResponse> Answer(const library::Reader& reader,
                                             const v1::BlameKeysRequest& request);
absl::StatusOr<v1::GetUndoStateResponse> Answer(const library::Reader& reader,
                                                const v1::GetUndoStateRequest& request);

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_HISTORY_LISTINGS_H_
