#ifndef PEGBAR_SERVER_TOOLS_PROBLEM_H_
#define PEGBAR_SERVER_TOOLS_PROBLEM_H_

#include "absl/status/status.h"

namespace pegbar::tools {

// Whether an error says that one thing cannot be evaluated, and not that the server or call has
// failed.
inline bool IsProblem(const absl::Status& status) {
  return absl::IsNotFound(status) || absl::IsInvalidArgument(status) ||
         absl::IsOutOfRange(status) || absl::IsFailedPrecondition(status) ||
         absl::IsAlreadyExists(status) || absl::IsPermissionDenied(status);
}

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_PROBLEM_H_
