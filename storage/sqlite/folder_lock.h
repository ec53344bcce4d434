#ifndef PEGBAR_STORAGE_SQLITE_FOLDER_LOCK_H_
#define PEGBAR_STORAGE_SQLITE_FOLDER_LOCK_H_

#include <filesystem>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace pegbar::storage::sqlite {

// Sole use of a data folder. The system releases it however the process ends.
class FolderLock {
 public:
  // Creates `folder`, an absolute path, if need be. FailedPrecondition if it is locked, cannot be
  // written, or is on a shared file system, where a write-ahead log is not safe.
  static absl::StatusOr<FolderLock> Acquire(const std::filesystem::path& folder);

  FolderLock(FolderLock&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  FolderLock& operator=(FolderLock&&) = delete;
  ~FolderLock();

 private:
  explicit FolderLock(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

// Makes the names in `folder` survive a loss of power.
absl::Status SyncFolder(const std::filesystem::path& folder);

}  // namespace pegbar::storage::sqlite

#endif  // PEGBAR_STORAGE_SQLITE_FOLDER_LOCK_H_
