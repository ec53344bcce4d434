#include "storage/sqlite/backup.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "storage/sqlite/all_rows.h"
#include "storage/sqlite/connection.h"
#include "storage/sqlite/folder_lock.h"
#include "storage/sqlite/schema.h"
#include "storage/sqlite/sqlite_store.h"

namespace pegbar::storage {
namespace {

namespace fs = std::filesystem;
using sqlite::kDatabaseFile;
using Write = absl::FunctionRef<absl::Status(const fs::path&)>;

absl::Status Failed(const char* action, const fs::path& path, const std::error_code& error) {
  return absl::FailedPreconditionError(
      absl::StrCat("Cannot ", action, " ", path.string(), ": ", error.message(), "."));
}

std::error_code LastError() { return {errno, std::generic_category()}; }

bool HasLog(const fs::path& file) {
  std::error_code absent;
  const uintmax_t size = fs::file_size(file.string() + "-wal", absent);
  return !absent && size > 0;
}

absl::Status SyncFile(const fs::path& file) {
  const int descriptor = open(file.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0) return Failed("open", file, LastError());
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  return fsync(descriptor) == 0 ? absl::OkStatus() : Failed("sync", file, LastError());
}

// Has `write` make a database in a folder beside `file`, and moves it there once it is approved.
absl::Status Install(const fs::path& file, Write write, Approve approve) {
  std::string scratch = file.string() + ".partial-XXXXXX";
  if (!mkdtemp(scratch.data())) return Failed("write in", file.parent_path(), LastError());
  const absl::Cleanup remove_scratch = [&] {
    std::error_code ignored;
    fs::remove_all(scratch, ignored);
  };
  const fs::path copy = fs::path(scratch) / kDatabaseFile;
  if (absl::Status status = write(copy); !status.ok()) return status;
  if (absl::Status status = approve(scratch); !status.ok()) return status;
  if (HasLog(copy)) return Failed("complete", file, make_error_code(std::errc::io_error));
  if (absl::Status status = SyncFile(copy); !status.ok()) return status;
  std::error_code error;
  fs::rename(copy, file, error);
  return error ? Failed("write", file, error) : sqlite::SyncFolder(file.parent_path());
}

absl::Status InstallBackup(const fs::path& file, Write write, Approve approve) {
  std::error_code error;
  const fs::path target = fs::absolute(file, error);
  if (error) return Failed("write", file, error);
  if (fs::exists(fs::symlink_status(target, error))) {
    return absl::FailedPreconditionError(
        absl::StrCat(file.string(), " exists already. Name a new file for the backup."));
  }
  return Install(target, write, approve);
}

absl::Status InstallStore(const fs::path& folder, Write write, Approve approve) {
  std::error_code error;
  const fs::path target = fs::absolute(folder / kDatabaseFile, error);
  if (error) return Failed("write in", folder, error);
  const absl::StatusOr<sqlite::FolderLock> lock = sqlite::FolderLock::Acquire(target.parent_path());
  if (!lock.ok()) return lock.status();
  if (fs::exists(target, error) || HasLog(target)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "The folder ", folder.string(), " holds a store. Move it away, or choose another."));
  }
  return Install(target, write, approve);
}

// It holds every library, whatever their roles.
void KeepToOwner(const fs::path& copy) {
  std::error_code ignored;
  fs::permissions(copy, fs::perms::owner_read | fs::perms::owner_write, ignored);
}

absl::Status Fill(decltype(&InstallStore) install, const fs::path& target, const Filling& filling) {
  const auto write = [&](const fs::path& copy) {
    absl::Status status = FillSqliteStore(copy.parent_path(), filling);
    KeepToOwner(copy);
    return status;
  };
  // The filling approves it.
  return install(target, write, [](const fs::path&) { return absl::OkStatus(); });
}

}  // namespace

absl::Status BackUpSqliteStore(const fs::path& folder, const fs::path& file, Approve approve) {
  if (absl::Status status = CheckSqliteStoreExists(folder); !status.ok()) return status;
  const auto write = [&](const fs::path& copy) {
    const auto source =
        sqlite::Connection::Open(folder / kDatabaseFile, sqlite::Connection::Access::kReadOnly);
    if (!source.ok()) return source.status();
    absl::Status status = (*source)->Execute("VACUUM INTO CAST(? AS TEXT)", copy.string());
    KeepToOwner(copy);
    return status;
  };
  return InstallBackup(file, write, approve);
}

absl::Status RestoreSqliteStore(const fs::path& file, const fs::path& folder, Approve approve) {
  std::error_code error;
  if (!fs::is_regular_file(file, error) || fs::file_size(file, error) == 0) {
    return absl::FailedPreconditionError(
        absl::StrCat("There is no backup file ", file.string(), ", or it is empty."));
  }
  if (HasLog(file)) {
    return absl::FailedPreconditionError(absl::StrCat(
        file.string(), " is a store in use, and no backup. Back it up with pegbard backup."));
  }
  const auto write = [&](const fs::path& copy) {
    fs::copy_file(file, copy, error);
    KeepToOwner(copy);
    return error ? Failed("copy", file, error) : absl::OkStatus();
  };
  return InstallStore(folder, write, approve);
}

absl::Status FillSqliteBackup(const fs::path& file, const Filling& filling) {
  return Fill(InstallBackup, file, filling);
}

absl::Status FillSqliteFolder(const fs::path& folder, const Filling& filling) {
  return Fill(InstallStore, folder, filling);
}

}  // namespace pegbar::storage
