#ifndef PEGBAR_STORAGE_SQLITE_BACKUP_H_
#define PEGBAR_STORAGE_SQLITE_BACKUP_H_

#include <filesystem>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "storage/rows.h"

// A backup is one SQLite file. No function leaves anything under the final name unless it is
// whole, approved and synced.

namespace pegbar::storage {

// Given a folder that holds the copy as a store. It may change it.
using Approve = absl::FunctionRef<absl::Status(const std::filesystem::path&)>;

// Copies the store in `folder`, which a server may be using, as it is at one moment. `file` must
// not exist.
absl::Status BackUpSqliteStore(const std::filesystem::path& folder,
                               const std::filesystem::path& file, Approve approve);

// `folder` must hold no store.
absl::Status RestoreSqliteStore(const std::filesystem::path& file,
                                const std::filesystem::path& folder, Approve approve);

// Likewise with the contents of a store of any kind.
absl::Status FillSqliteBackup(const std::filesystem::path& file, const Filling& filling);
absl::Status FillSqliteFolder(const std::filesystem::path& folder, const Filling& filling);

}  // namespace pegbar::storage

#endif  // PEGBAR_STORAGE_SQLITE_BACKUP_H_
