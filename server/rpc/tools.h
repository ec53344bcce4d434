#ifndef PEGBAR_SERVER_RPC_TOOLS_H_
#define PEGBAR_SERVER_RPC_TOOLS_H_

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "pegbar/v1/tool_service.pb.h"
#include "server/library/reader.h"

// ToolService.

namespace pegbar::rpc {

absl::Status Answer(const library::Reader& reader, const v1::TryEditsRequest& request,
                    absl::FunctionRef<bool(const v1::TryEditsResponse&)> send);
absl::StatusOr<v1::CheckMotionResponse> Answer(const library::Reader& reader,
                                               const v1::CheckMotionRequest& request);
absl::StatusOr<v1::FindTransitionsResponse> Answer(const library::Reader& reader,
                                                   const v1::FindTransitionsRequest& request);
absl::StatusOr<v1::MapJointsResponse> Answer(const library::Reader& reader,
                                             const v1::MapJointsRequest& request);

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_TOOLS_H_
