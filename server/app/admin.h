#ifndef PEGBAR_SERVER_APP_ADMIN_H_
#define PEGBAR_SERVER_APP_ADMIN_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "server/library/store_address.h"

// The commands that change a store whether or not it is being served. They report on stdout.

namespace pegbar::app {

struct TokenOptions {
  std::string user;
  std::vector<std::string> roles;  // Each is ROLE or ROLE:LIBRARY.
  std::string note;
  std::optional<double> days;
};

// Makes the store too, if there is none.
absl::Status CreateToken(const library::StoreAddress& store, const TokenOptions& options);
absl::Status ListTokens(const library::StoreAddress& store);
absl::Status RevokeToken(const library::StoreAddress& store, const std::string& id);

struct PruneOptions {
  std::optional<double> keep_days;
  std::optional<int64_t> from_revision;
  bool dry_run = false;
};

absl::Status Prune(const library::StoreAddress& store, const PruneOptions& options);

}  // namespace pegbar::app

#endif  // PEGBAR_SERVER_APP_ADMIN_H_
