#ifndef PEGBAR_SERVER_LIBRARY_BACKUP_H_
#define PEGBAR_SERVER_LIBRARY_BACKUP_H_

#include <filesystem>

#include "absl/status/statusor.h"
#include "server/library/store_check.h"

// Both check the copy as CheckStore does, and give it its name only if it has no fault.

namespace pegbar::library {

// A server may be using `folder`.
absl::StatusOr<CheckReport> BackUp(const std::filesystem::path& folder,
                                   const std::filesystem::path& file);

// The store gets a new history id, since its coming revisions are not those that followed the
// backup.
absl::StatusOr<CheckReport> Restore(const std::filesystem::path& file,
                                    const std::filesystem::path& folder);

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_BACKUP_H_
