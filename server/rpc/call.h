#ifndef PEGBAR_SERVER_RPC_CALL_H_
#define PEGBAR_SERVER_RPC_CALL_H_

#include <grpcpp/server_context.h>

#include <string>

#include "absl/status/statusor.h"

// What travels beside a call's messages.

namespace pegbar::rpc {

std::string AuthorOf(const grpc::ServerContextBase& context);

// For an error, also adds its reason to the call's trailers.
grpc::Status Conclude(grpc::ServerContextBase& context, const absl::Status& status);

template <typename Response>
grpc::Status Conclude(grpc::ServerContextBase& context, absl::StatusOr<Response> answer,
                      Response& response) {
  if (!answer.ok()) return Conclude(context, answer.status());
  response = *std::move(answer);
  return grpc::Status::OK;
}

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_CALL_H_
