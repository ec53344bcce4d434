#include "server/library/backup.h"

#include "absl/time/clock.h"
#include "server/library/key_spaces.h"
#include "server/library/reindex.h"
#include "server/model/error.h"
#include "server/model/id.h"
#include "storage/sqlite/backup.h"
#include "storage/sqlite/sqlite_store.h"

namespace pegbar::library {
namespace {

namespace fs = std::filesystem;

absl::Status Verify(const fs::path& copy, CheckReport& report) {
  ASSIGN_OR_RETURN(report, CheckStore(copy));
  if (report.fault_count == 0) return absl::OkStatus();
  return model::Error(v1::ERROR_REASON_DAMAGED,
                      "the copy fails its check, and is not kept: ", report.faults.front());
}

absl::Status StartAnew(const fs::path& copy) {
  ASSIGN_OR_RETURN(const std::unique_ptr<storage::Store> store, storage::OpenSqliteStore(copy));
  RETURN_IF_ERROR(ReindexIfOld(*store));
  return store->PutLeased(kHistoryIdLease, model::NewId(), absl::Now(), absl::InfiniteDuration());
}

}  // namespace

absl::StatusOr<CheckReport> BackUp(const fs::path& folder, const fs::path& file) {
  CheckReport report;
  RETURN_IF_ERROR(storage::BackUpSqliteStore(
      folder, file, [&](const fs::path& copy) { return Verify(copy, report); }));
  return report;
}

absl::StatusOr<CheckReport> Restore(const fs::path& file, const fs::path& folder) {
  CheckReport report;
  RETURN_IF_ERROR(storage::RestoreSqliteStore(file, folder, [&](const fs::path& copy) {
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

}  // namespace pegbar::library
