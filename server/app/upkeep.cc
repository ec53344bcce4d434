#include "server/app/upkeep.h"

#include <iostream>

#include "server/library/backup.h"
#include "server/library/reindex.h"
#include "server/library/store_check.h"
#include "server/model/error.h"

namespace pegbar::app {
namespace {

std::string Counted(size_t count, std::string_view one, std::string_view many) {
  return model::Text(count, " ", count == 1 ? one : many);
}

std::string Holding(const library::CheckReport& report) {
  return model::Text(Counted(report.data_blocks, "data-block", "data-blocks"), " at revision ",
                     report.revision);
}

}  // namespace

absl::Status Check(const std::string& data) {
  ASSIGN_OR_RETURN(const library::CheckReport report, library::CheckStore(data));
  if (report.fault_count == 0) {
    std::cout << "ok: " << Holding(report) << '\n';
    return absl::OkStatus();
  }
  for (const std::string& fault : report.faults) std::cout << fault << '\n';
  if (report.fault_count > report.faults.size()) {
    std::cout << "and " << report.fault_count - report.faults.size() << " more\n";
  }
  return model::Error(v1::ERROR_REASON_DAMAGED, Counted(report.fault_count, "fault", "faults"),
                      " found; pegbard reindex mends those of the index, user counts and search, "
                      "and the others need a backup");
}

absl::Status Reindex(const std::string& data) {
  ASSIGN_OR_RETURN(const library::ReindexReport report, library::Reindex(data));
  std::cout << "indexed " << Counted(report.items, "data-block", "data-blocks") << " as revision "
            << report.revision << ", and mended "
            << Counted(report.index_entries, "index entry", "index entries") << " and "
            << Counted(report.user_counts, "user count", "user counts") << '\n';
  return absl::OkStatus();
}

absl::Status BackUp(const std::string& data, const std::string& file) {
  ASSIGN_OR_RETURN(const library::CheckReport report, library::BackUp(data, file));
  std::cout << "backed up and checked " << Holding(report) << '\n';
  return absl::OkStatus();
}

absl::Status Restore(const std::string& file, const std::string& data) {
  ASSIGN_OR_RETURN(const library::CheckReport report, library::Restore(file, data));
  std::cout << "restored and checked " << Holding(report) << '\n';
  return absl::OkStatus();
}

}  // namespace pegbar::app
