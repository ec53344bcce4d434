#ifndef PEGBAR_CLIENTS_CPP_SRC_TEXT_CHECK_H_
#define PEGBAR_CLIENTS_CPP_SRC_TEXT_CHECK_H_

#include <google/protobuf/message.h>

#include "absl/status/status.h"

namespace pegbar::client {

// Names a string of the request that is not UTF-8. Protobuf would send it, and the server's gRPC
// would answer INTERNAL without a word.
absl::Status CheckText(const google::protobuf::Message& request);

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENTS_CPP_SRC_TEXT_CHECK_H_
