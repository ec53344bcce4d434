#ifndef PEGBAR_SERVER_RPC_UNKNOWN_FIELDS_H_
#define PEGBAR_SERVER_RPC_UNKNOWN_FIELDS_H_

#include <string_view>

#include "absl/status/status.h"

namespace google::protobuf {
class Message;
}

namespace pegbar::rpc {

// Fails with INVALID_VALUE if the request has, at any depth, a field that this server does not
// know. To go on without it would lose or misread what a newer client asks for.
absl::Status CheckFieldsAreKnown(const google::protobuf::Message& request,
                                 std::string_view server_version);

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_UNKNOWN_FIELDS_H_
