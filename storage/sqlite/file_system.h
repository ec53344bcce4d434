#ifndef PEGBAR_STORAGE_SQLITE_FILE_SYSTEM_H_
#define PEGBAR_STORAGE_SQLITE_FILE_SYSTEM_H_

#include <filesystem>

#include "absl/status/status.h"

namespace pegbar::storage::sqlite {

// FailedPrecondition if `folder` is on a file system that other machines share, where the locks and
// shared memory of a write-ahead log cannot be relied on.
absl::Status CheckIsLocal(const std::filesystem::path& folder);

}  // namespace pegbar::storage::sqlite

#endif  // PEGBAR_STORAGE_SQLITE_FILE_SYSTEM_H_
