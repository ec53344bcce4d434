#include "storage/sqlite/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "storage/sqlite/file_system.h"

namespace pegbar::storage::sqlite {
namespace {

namespace fs = std::filesystem;

constexpr char kLockFile[] = "library.lock";

absl::Status Unusable(const char* action, const fs::path& folder, int error) {
  return absl::FailedPreconditionError(absl::StrCat("Cannot ", action, " the folder ",
                                                    folder.string(), ": ",
                                                    std::generic_category().message(error), "."));
}

// Syncs the parent of each folder that it makes.
absl::Status CreateFolder(const fs::path& folder) {
  std::error_code error;
  if (fs::exists(folder, error) || !folder.has_relative_path()) return absl::OkStatus();
  if (absl::Status status = CreateFolder(folder.parent_path()); !status.ok()) return status;
  fs::create_directory(folder, error);
  if (error) return Unusable("create", folder, error.value());
  return SyncFolder(folder.parent_path());
}

}  // namespace

absl::StatusOr<FolderLock> FolderLock::Acquire(const fs::path& folder) {
  if (absl::Status status = CreateFolder(folder); !status.ok()) return status;
  if (absl::Status status = CheckIsLocal(folder); !status.ok()) return status;
  const fs::path file = folder / kLockFile;
  FolderLock lock(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644));
  if (lock.descriptor_ < 0) return Unusable("write in", folder, errno);
  if (flock(lock.descriptor_, LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) return Unusable("lock", folder, errno);
  return absl::FailedPreconditionError(
      absl::StrCat("The folder ", folder.string(),
                   " is in use by another server. Stop that server, or choose another folder."));
}

FolderLock::~FolderLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::Status SyncFolder(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return Unusable("open", folder, errno);
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  // EINVAL: the file system has no such sync, as on some shares that backups go to.
  if (fsync(descriptor) == 0 || errno == EINVAL) return absl::OkStatus();
  return Unusable("sync", folder, errno);
}

}  // namespace pegbar::storage::sqlite
