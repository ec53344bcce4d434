#include "server/app/upkeep.h"

#include <filesystem>
#include <iostream>

#include "absl/time/clock.h"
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

absl::Status Check(const library::StoreAddress& store) {
  ASSIGN_OR_RETURN(const library::CheckReport report, library::CheckStore(store));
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

absl::Status Reindex(const library::StoreAddress& store) {
  ASSIGN_OR_RETURN(const library::ReindexReport report, library::Reindex(store));
  std::cout << "indexed " << Counted(report.items, "data-block", "data-blocks") << " as revision "
            << report.revision << ", and mended "
            << Counted(report.index_entries, "index entry", "index entries") << " and "
            << Counted(report.user_counts, "user count", "user counts") << '\n';
  return absl::OkStatus();
}

absl::Status BackUp(const library::StoreAddress& store, const std::string& target) {
  std::filesystem::path file = target;
  std::error_code absent;
  if (target.ends_with('/') || std::filesystem::is_directory(file, absent))
    file /= absl::FormatTime("pegbar-%Y%m%dT%H%M%SZ.db", absl::Now(), absl::UTCTimeZone());
  ASSIGN_OR_RETURN(const library::CheckReport report, library::BackUp(store, file));
  std::cout << "backed up and checked " << Holding(report) << '\n';
  if (file != target) std::cout << file.string() << '\n';
  return absl::OkStatus();
}

absl::Status Restore(const std::string& file, const library::StoreAddress& store) {
  ASSIGN_OR_RETURN(const library::CheckReport report, library::Restore(file, store));
  std::cout << "restored and checked " << Holding(report) << '\n';
  return absl::OkStatus();
}

absl::Status Copy(const std::string& from, const std::string& to) {
  ASSIGN_OR_RETURN(const auto source, library::StoreAddress::Parse(from));
  ASSIGN_OR_RETURN(const auto target, library::StoreAddress::Parse(to));
  ASSIGN_OR_RETURN(const library::CheckReport report, library::CopyStore(source, target));
  std::cout << "copied and checked " << Holding(report) << '\n';
  return absl::OkStatus();
}

}  // namespace pegbar::app
