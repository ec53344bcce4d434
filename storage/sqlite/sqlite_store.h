#ifndef PEGBAR_STORAGE_SQLITE_SQLITE_STORE_H_
#define PEGBAR_STORAGE_SQLITE_SQLITE_STORE_H_

#include <filesystem>
#include <memory>

#include "absl/status/statusor.h"
#include "storage/store.h"

namespace pegbar::storage {

// Opens the store in `folder`, creating both if need be, and locks the folder until the store is
// destroyed. Fails with a sentence for the operator if the folder is locked or unusable, or holds
// a foreign file or a newer format.
absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::filesystem::path& folder);

}  // namespace pegbar::storage

#endif  // PEGBAR_STORAGE_SQLITE_SQLITE_STORE_H_
