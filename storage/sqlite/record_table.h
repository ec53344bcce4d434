#ifndef PEGBAR_STORAGE_SQLITE_RECORD_TABLE_H_
#define PEGBAR_STORAGE_SQLITE_RECORD_TABLE_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/sqlite/connection.h"
#include "storage/store.h"

// Versioned records. The reads have the contracts of Store's methods of the same names.
namespace pegbar::storage::sqlite {

absl::Status WriteRecord(Connection& connection, Revision revision, const RecordWrite& write);

absl::StatusOr<std::optional<std::string>> ReadRecord(Connection& connection, std::string_view key,
                                                      Revision at);

absl::StatusOr<std::vector<Record>> ScanRecords(Connection& connection, std::string_view prefix,
                                                std::string_view after, size_t limit, Revision at);

}  // namespace pegbar::storage::sqlite

#endif  // PEGBAR_STORAGE_SQLITE_RECORD_TABLE_H_
