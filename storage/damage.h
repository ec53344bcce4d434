#ifndef PEGBAR_STORAGE_DAMAGE_H_
#define PEGBAR_STORAGE_DAMAGE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

// What every back end says of a row that fails its checksum, with the remedy.
namespace pegbar::storage {

// A key may be any bytes, and an error must be UTF-8.
inline std::string QuotedKey(std::string_view key) {
  return absl::StrCat("\"", absl::CHexEscape(std::string(key)), "\"");
}

inline absl::Status DamagedEntry(int64_t revision) {
  return absl::DataLossError(absl::StrCat("The log entry of revision ", revision,
                                          " is damaged. Restore the store from a backup."));
}

inline absl::Status DamagedRecord(std::string_view key) {
  return absl::DataLossError(
      absl::StrCat("The record ", QuotedKey(key), " is damaged. Restore the store from a backup."));
}

inline absl::Status DamagedLease(std::string_view key) {
  return absl::DataLossError(absl::StrCat("The leased value ", QuotedKey(key),
                                          " is damaged. Send it again, or restore a backup."));
}

inline absl::Status DamagedItem(std::string_view key) {
  return absl::DataLossError(
      absl::StrCat("The search item ", QuotedKey(key), " is damaged. Run pegbard reindex."));
}

}  // namespace pegbar::storage

#endif  // PEGBAR_STORAGE_DAMAGE_H_
