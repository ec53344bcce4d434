#ifndef PEGBAR_CLIENTS_CPP_SRC_STATUS_H_
#define PEGBAR_CLIENTS_CPP_SRC_STATUS_H_

#include <string>

#include "absl/status/status.h"

#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status failure = (expression); !failure.ok()) return failure; \
  } while (false)

namespace pegbar::client {

// Attaches a reason, spelt as in the `pegbar-reason` trailer, for ReasonOf to find.
absl::Status WithReason(absl::Status status, const std::string& reason);

// The client's own refusals, with the codes and reasons that the server would give them.
absl::Status InvalidValue(const std::string& message);
absl::Status InvalidFile(const std::string& message);
absl::Status NotFound(const std::string& message);

// Adds that the write may have been applied, for people and for RequestInDoubt.
absl::Status WithDoubt(const absl::Status& status, const std::string& request_id);

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENTS_CPP_SRC_STATUS_H_
