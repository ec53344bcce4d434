#ifndef PEGBAR_STORAGE_SQLITE_SCHEMA_H_
#define PEGBAR_STORAGE_SQLITE_SCHEMA_H_

#include <filesystem>
#include <memory>

#include "absl/status/statusor.h"
#include "storage/sqlite/connection.h"

namespace pegbar::storage::sqlite {

inline constexpr char kDatabaseFile[] = "library.db";

// Opens the connection that writes `file`, set up so that every commit is synced, and migrates it
// to the latest format. FailedPrecondition, with the file unchanged, if it belongs to another
// program or is of a newer format.
absl::StatusOr<std::unique_ptr<Connection>> OpenDatabase(const std::filesystem::path& file);

// Opens a connection that sees `file` as it is now for as long as it lasts. It changes nothing, and
// so also refuses an older format.
absl::StatusOr<std::unique_ptr<Connection>> OpenDatabaseFrozen(const std::filesystem::path& file);

}  // namespace pegbar::storage::sqlite

#endif  // PEGBAR_STORAGE_SQLITE_SCHEMA_H_
