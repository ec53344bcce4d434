#ifndef PEGBAR_SERVER_RPC_CALL_H_
#define PEGBAR_SERVER_RPC_CALL_H_

#include <grpcpp/server_context.h>

#include <string>

#include "absl/status/statusor.h"

// What travels beside a call's messages.

namespace pegbar::rpc {

// As the client gives it, which counts only where there are no tokens.
std::string AuthorOf(const grpc::ServerContextBase& context);

// OK, or the error's reason, such as NOT_FOUND.
std::string ResultName(const absl::Status& status);

// For an error, also adds its reason to the call's trailers.
grpc::Status Conclude(grpc::ServerContextBase& context, const absl::Status& status);

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_CALL_H_
