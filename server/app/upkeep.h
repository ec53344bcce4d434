#ifndef PEGBAR_SERVER_APP_UPKEEP_H_
#define PEGBAR_SERVER_APP_UPKEEP_H_

#include <string>

#include "absl/status/status.h"

// The commands that look after a library's folder. They report on stdout.

namespace pegbar::app {

// Fails if there is any fault.
absl::Status Check(const std::string& data);

absl::Status Reindex(const std::string& data);

absl::Status BackUp(const std::string& data, const std::string& file);
absl::Status Restore(const std::string& file, const std::string& data);

}  // namespace pegbar::app

#endif  // PEGBAR_SERVER_APP_UPKEEP_H_
