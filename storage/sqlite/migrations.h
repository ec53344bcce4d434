#ifndef PEGBAR_STORAGE_SQLITE_MIGRATIONS_H_
#define PEGBAR_STORAGE_SQLITE_MIGRATIONS_H_

#include <cstdint>
#include <filesystem>
#include <span>

#include "absl/status/status.h"
#include "storage/sqlite/connection.h"

namespace pegbar::storage::sqlite {

// Turns a file of one format into one of the next. It runs inside a transaction.
using Migration = absl::Status (*)(Connection&);

// Brings `file` from `format` to the last one, where the first of `migrations` makes format 1 out
// of an empty file. Any other file is first backed up beside itself, as library-format-N.db.
// After a failure or a crash it is wholly of one format.
absl::Status Migrate(Connection& connection, const std::filesystem::path& file, int64_t format,
                     std::span<const Migration> migrations);

}  // namespace pegbar::storage::sqlite

#endif  // PEGBAR_STORAGE_SQLITE_MIGRATIONS_H_
