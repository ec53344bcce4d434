#ifndef PEGBAR_CLIENT_ERRORS_H_
#define PEGBAR_CLIENT_ERRORS_H_

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "pegbar/v1/errors.pb.h"

namespace pegbar::client {

// Why a call was refused. Unspecified for success, for a failure of the connection, and for a
// reason newer than this client.
v1::ErrorReason ReasonOf(const absl::Status& status);

// If a failed commit, undo, redo or import may have been applied all the same, its request id.
// Repeated with that id, it applies exactly once.
std::optional<std::string> RequestInDoubt(const absl::Status& status);

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENT_ERRORS_H_
