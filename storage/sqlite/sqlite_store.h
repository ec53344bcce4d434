#ifndef PEGBAR_STORAGE_SQLITE_SQLITE_STORE_H_
#define PEGBAR_STORAGE_SQLITE_SQLITE_STORE_H_

#include <filesystem>
#include <memory>

#include "absl/status/statusor.h"
#include "storage/rows.h"
#include "storage/store.h"

namespace pegbar::storage {

// Opens the store in `folder`, creating both if need be, and locks the folder until the store is
// destroyed. Fails with a sentence for the operator if the folder is locked or unusable, or holds
// a foreign file or a newer format.
absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::filesystem::path& folder);

// FailedPrecondition unless `folder` has a store's file.
absl::Status CheckSqliteStoreExists(const std::filesystem::path& folder);

// Verifies all of the file in `folder`, which a server may be using. Returns the store as it was
// verified, read-only and for one thread. That server's write-ahead log grows while it is open.
absl::StatusOr<std::unique_ptr<Store>> InspectSqliteStore(const std::filesystem::path& folder,
                                                          const Verification& verification);

}  // namespace pegbar::storage

#endif  // PEGBAR_STORAGE_SQLITE_SQLITE_STORE_H_
