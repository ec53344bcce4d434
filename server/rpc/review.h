#ifndef PEGBAR_SERVER_RPC_REVIEW_H_
#define PEGBAR_SERVER_RPC_REVIEW_H_

#include "absl/status/statusor.h"
#include "pegbar/v1/review_service.pb.h"
#include "server/library/reader.h"

// The answers of ReviewService.

namespace pegbar::rpc {

absl::StatusOr<v1::DiffResponse> Answer(const library::Reader& reader,
                                        const v1::DiffRequest& request);
absl::StatusOr<v1::ListImpactsResponse> Answer(const library::Reader& reader,
                                               const v1::ListImpactsRequest& request);
absl::StatusOr<v1::ExplainResponse> Answer(const library::Reader& reader,
                                           const v1::ExplainRequest& request);

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_REVIEW_H_
