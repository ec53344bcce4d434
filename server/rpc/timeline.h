#ifndef PEGBAR_SERVER_RPC_TIMELINE_H_
#define PEGBAR_SERVER_RPC_TIMELINE_H_

#include "absl/status/statusor.h"
#include "pegbar/v1/timeline_service.pb.h"
#include "server/library/reader.h"

// The answers of TimelineService.

namespace pegbar::rpc {

absl::StatusOr<v1::FindEventsResponse> Answer(const library::Reader& reader,
                                              const v1::FindEventsRequest& request);
absl::StatusOr<v1::SummarizeKeysResponse> Answer(const library::Reader& reader,
                                                 const v1::SummarizeKeysRequest& request);

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_TIMELINE_H_
