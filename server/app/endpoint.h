#ifndef PEGBAR_SERVER_APP_ENDPOINT_H_
#define PEGBAR_SERVER_APP_ENDPOINT_H_

#include <string>

#include "absl/status/statusor.h"

namespace pegbar::app {

struct Endpoint {
  std::string host;  // A numeric address, without brackets.
  int port = 0;

  bool IsLoopback() const;
  std::string ToString() const;
};

// HOST:PORT. `flag` is named in errors.
absl::StatusOr<Endpoint> ParseEndpoint(const std::string& text, const std::string& flag);

// Says why nothing could listen there, which the servers' libraries do not.
absl::Status CheckFree(const Endpoint& endpoint, const std::string& flag);

}  // namespace pegbar::app

#endif  // PEGBAR_SERVER_APP_ENDPOINT_H_
