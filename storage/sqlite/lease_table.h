#ifndef PEGBAR_STORAGE_SQLITE_LEASE_TABLE_H_
#define PEGBAR_STORAGE_SQLITE_LEASE_TABLE_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "storage/sqlite/connection.h"
#include "storage/store.h"

// Values that expire. These have the contracts of Store's methods of the same names.
namespace pegbar::storage::sqlite {

absl::Status PutLeased(Connection& connection, std::string_view key, std::string_view value,
                       absl::Time now, absl::Duration lifetime);

absl::StatusOr<std::optional<std::string>> ReadLeased(Connection& connection, std::string_view key,
                                                      absl::Time now);

absl::StatusOr<std::vector<Record>> ScanLeased(Connection& connection, std::string_view prefix,
                                               absl::Time now);

absl::Status RemoveLeased(Connection& connection, std::string_view key);

}  // namespace pegbar::storage::sqlite

#endif  // PEGBAR_STORAGE_SQLITE_LEASE_TABLE_H_
