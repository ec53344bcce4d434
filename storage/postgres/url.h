#ifndef PEGBAR_STORAGE_POSTGRES_URL_H_
#define PEGBAR_STORAGE_POSTGRES_URL_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace pegbar::storage {

// The address of a PostgreSQL database, as libpq takes it.
struct PostgresUrl {
  static bool LooksLikeOne(std::string_view text);
  // An error never repeats any of `text`.
  static absl::StatusOr<PostgresUrl> Parse(std::string_view text);

  std::string secret;  // All of it, with any password.
  std::string shown;   // Only its user, hosts, ports and database.
};

}  // namespace pegbar::storage

#endif  // PEGBAR_STORAGE_POSTGRES_URL_H_
