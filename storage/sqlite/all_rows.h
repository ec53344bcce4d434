#ifndef PEGBAR_STORAGE_SQLITE_ALL_ROWS_H_
#define PEGBAR_STORAGE_SQLITE_ALL_ROWS_H_

#include <filesystem>

#include "storage/rows.h"

namespace pegbar::storage {

// Gives `sink` the store in `folder`, which a server may be using, as it is at one moment. Stops at
// the first row that is damaged.
absl::Status ExportSqliteStore(const std::filesystem::path& folder, RowSink& sink);

// Makes a store in `folder`, which is the caller's to remove if this fails.
absl::Status FillSqliteStore(const std::filesystem::path& folder, const Filling& filling);

}  // namespace pegbar::storage

#endif  // PEGBAR_STORAGE_SQLITE_ALL_ROWS_H_
