#include "storage/sqlite/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/vfs.h>
#endif

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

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

bool IsOnNetwork([[maybe_unused]] const fs::path& folder) {
#ifdef __linux__
  // NFS, three generations of SMB, AFS, Ceph and Lustre.
  constexpr uint32_t kTypes[] = {0x6969,     0x517b,     0xff534d42, 0xfe534d42,
                                 0x5346414f, 0x00c36400, 0x0bd00bd0};
  struct statfs system;
  return statfs(folder.c_str(), &system) == 0 &&
         std::ranges::count(kTypes, static_cast<uint32_t>(system.f_type)) > 0;
#else
  return false;
#endif
}

}  // namespace

absl::StatusOr<FolderLock> FolderLock::Acquire(const fs::path& folder) {
  if (absl::Status status = CreateFolder(folder); !status.ok()) return status;
  if (IsOnNetwork(folder)) {
    return absl::FailedPreconditionError(
        absl::StrCat("The folder ", folder.string(),
                     " is on a network file system, where SQLite can lose data. Choose a folder on "
                     "a local disk."));
  }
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
  return fsync(descriptor) == 0 ? absl::OkStatus() : Unusable("sync", folder, errno);
}

}  // namespace pegbar::storage::sqlite
