#include "server/library/backup.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "server/library/key_spaces.h"
#include "server/library/store_copy.h"
#include "server/model/error.h"
#include "server/model/id.h"
#include "storage/postgres/postgres_store.h"
#include "storage/sqlite/backup.h"
#include "storage/sqlite/sqlite_store.h"

namespace pegbar::library {
namespace {

namespace fs = std::filesystem;

absl::Status Verify(const fs::path& copy, CheckReport& report) {
  ASSIGN_OR_RETURN(report, CheckStore(copy));
  return RefuseFaultyCopy(report);
}

absl::Status StartAnew(const fs::path& copy) {
  ASSIGN_OR_RETURN(const std::unique_ptr<storage::Store> store, storage::OpenSqliteStore(copy));
  return store->PutLeased(kHistoryIdLease, model::NewId(), absl::Now(), absl::InfiniteDuration());
}

// By way of a temporary folder, where the backup is brought to today's format.
absl::StatusOr<CheckReport> RestoreToDatabase(const fs::path& file, const StoreAddress& address) {
  std::error_code error;
  std::string scratch = fs::temp_directory_path(error) / "pegbar-restore-XXXXXX";
  if (error || !mkdtemp(scratch.data())) {
    return model::Error(v1::ERROR_REASON_UNAVAILABLE, "cannot make a temporary folder: ",
                        error ? error.message() : std::generic_category().message(errno),
                        "; name one in TMPDIR");
  }
  const absl::Cleanup remove_scratch = [&] { fs::remove_all(scratch, error); };
  RETURN_IF_ERROR(Restore(file, fs::path(scratch)).status());
  return CopyStore(fs::path(scratch), address);
}

}  // namespace

absl::StatusOr<CheckReport> BackUp(const StoreAddress& address, const fs::path& file) {
  if (!address.is_folder()) {
    return CopyInto(address, [&](const storage::Filling& filling) {
      return storage::FillSqliteBackup(file, filling);
    });
  }
  CheckReport report;
  RETURN_IF_ERROR(storage::BackUpSqliteStore(
      address.folder(), file, [&](const fs::path& copy) { return Verify(copy, report); }));
  return report;
}

absl::StatusOr<CheckReport> Restore(const fs::path& file, const StoreAddress& address) {
  if (!address.is_folder()) return RestoreToDatabase(file, address);
  CheckReport report;
  RETURN_IF_ERROR(storage::RestoreSqliteStore(file, address.folder(), [&](const fs::path& copy) {
    const absl::Status opened = StartAnew(copy);
    const std::string unsound = model::Text(model::Quoted(file.string()), " is no sound backup");
    // Those messages are about the copy, and would advise a restore.
    if (absl::IsDataLoss(opened) || absl::IsFailedPrecondition(opened)) {
      return model::Error(v1::ERROR_REASON_DAMAGED, unsound,
                          ": it is cut short, damaged, of a newer format or another kind of file");
    }
    return opened.ok() ? model::WithContext(Verify(copy, report), unsound) : opened;
  }));
  return report;
}

absl::StatusOr<CheckReport> CopyStore(const StoreAddress& from, const StoreAddress& to) {
  return CopyInto(from, [&](const storage::Filling& filling) {
    return to.is_folder() ? storage::FillSqliteFolder(to.folder(), filling)
                          : storage::FillPostgresStore(to.url(), filling);
  });
}

}  // namespace pegbar::library
