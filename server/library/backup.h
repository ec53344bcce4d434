#ifndef PEGBAR_SERVER_LIBRARY_BACKUP_H_
#define PEGBAR_SERVER_LIBRARY_BACKUP_H_

#include <filesystem>

#include "absl/status/statusor.h"
#include "server/library/store_check.h"

// Each checks its copy as CheckStore does, and keeps it only if it has no fault. None overwrites
// anything, and servers may be using the store that is read.

namespace pegbar::library {

// Of either kind of store, the backup is one SQLite file.
absl::StatusOr<CheckReport> BackUp(const StoreAddress& address, const std::filesystem::path& file);

// The store gets a new history id, since its coming revisions are not those that followed the
// backup.
absl::StatusOr<CheckReport> Restore(const std::filesystem::path& file, const StoreAddress& address);

// Between stores of any kinds. The copy too gets a new history id.
absl::StatusOr<CheckReport> CopyStore(const StoreAddress& from, const StoreAddress& to);

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_BACKUP_H_
