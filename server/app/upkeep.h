#ifndef PEGBAR_SERVER_APP_UPKEEP_H_
#define PEGBAR_SERVER_APP_UPKEEP_H_

#include <string>

#include "absl/status/status.h"
#include "server/library/store_address.h"

// The commands that look after a store. They report on stdout.

namespace pegbar::app {

// Fails if there is any fault.
absl::Status Check(const library::StoreAddress& store);

absl::Status Reindex(const library::StoreAddress& store);

// `target` is the new file, or a folder, where the file is named for the time.
absl::Status BackUp(const library::StoreAddress& store, const std::string& target);
absl::Status Restore(const std::string& file, const library::StoreAddress& store);

// Each is a folder or a URL.
absl::Status Copy(const std::string& from, const std::string& to);

}  // namespace pegbar::app

#endif  // PEGBAR_SERVER_APP_UPKEEP_H_
