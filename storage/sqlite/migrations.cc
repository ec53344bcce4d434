#include "storage/sqlite/migrations.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "storage/sqlite/folder_lock.h"

namespace pegbar::storage::sqlite {
namespace {

namespace fs = std::filesystem;

absl::Status SystemError() {
  return absl::FailedPreconditionError(std::generic_category().message(errno) + ".");
}

// The full check of a store reads only the latest format, so this is SQLite's.
absl::Status Check(const fs::path& copy) {
  const auto connection = Connection::Open(copy, Connection::Access::kReadOnly);
  if (!connection.ok()) return connection.status();
  const absl::StatusOr<int64_t> sound =
      (*connection)->SelectInteger("SELECT quick_check = 'ok' FROM pragma_quick_check");
  if (!sound.ok() || *sound == 1) return sound.status();
  return absl::DataLossError("The copy is damaged.");
}

// It replaces the backup of an earlier attempt. The folder's lock makes the scratch name safe.
absl::Status BackUp(Connection& connection, const fs::path& backup) {
  const std::string partial = backup.string() + ".partial";
  const auto remove_partial = [&] {
    for (const char* suffix : {"", "-journal"}) unlink((partial + suffix).c_str());
  };
  remove_partial();
  const int descriptor = open(partial.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0) return SystemError();
  const absl::Cleanup tidy = [&] {
    close(descriptor);
    remove_partial();
  };
  absl::Status status = connection.Execute("VACUUM INTO CAST(? AS TEXT)", partial);
  if (status.ok()) status = Check(partial);
  if (!status.ok()) return status;
  if (fsync(descriptor) != 0 || rename(partial.c_str(), backup.c_str()) != 0) return SystemError();
  return SyncFolder(backup.parent_path());
}

absl::Status Apply(Connection& connection, std::span<const Migration> steps, int64_t new_format) {
  absl::Status status = connection.ExecuteScript("BEGIN IMMEDIATE");
  for (const Migration step : steps) {
    if (status.ok()) status = step(connection);
  }
  const std::string end = absl::StrCat("PRAGMA user_version = ", new_format, "; COMMIT");
  if (status.ok()) status = connection.ExecuteScript(end.c_str());
  if (!status.ok()) connection.ExecuteScript("ROLLBACK").IgnoreError();
  return status;
}

absl::Status Explained(const absl::Status& status, const std::string& sentence) {
  return absl::Status(status.code(), absl::StrCat(sentence, " ", status.message()));
}

}  // namespace

absl::Status Migrate(Connection& connection, const fs::path& file, int64_t format,
                     std::span<const Migration> migrations) {
  const int64_t latest = std::ssize(migrations);
  if (format == latest) return absl::OkStatus();
  if (format == 0) return Apply(connection, migrations, latest);
  const fs::path backup = file.parent_path() / absl::StrCat("library-format-", format, ".db");
  spdlog::info("upgrading the store from format {} to {}, after a backup to {}", format, latest,
               backup.string());
  if (absl::Status status = BackUp(connection, backup); !status.ok()) {
    return Explained(status, absl::StrCat("The store was not upgraded, since it could not be "
                                          "backed up to ",
                                          backup.string(), "."));
  }
  for (; format < latest; ++format) {
    const absl::Status status = Apply(connection, migrations.subspan(format, 1), format + 1);
    if (status.ok()) continue;
    return Explained(status, absl::StrCat("The upgrade to format ", format + 1,
                                          " failed, and the store stays at format ", format, "."));
  }
  return absl::OkStatus();
}

}  // namespace pegbar::storage::sqlite
