#ifndef PEGBAR_STORAGE_POSTGRES_SCHEMA_H_
#define PEGBAR_STORAGE_POSTGRES_SCHEMA_H_

#include <span>

#include "storage/postgres/connection.h"

namespace pegbar::storage::postgres {

// The advisory lock that is the turn to write: "Pegbar" in ASCII.
inline constexpr int64_t kTurnLock = 0x506567626172;

// The script at index n takes a store from format n to n + 1. Format 0 is no store.
using Migrations = std::span<const char* const>;
Migrations AllMigrations();

// FailedPrecondition if the schema belongs to another program, or has a format after `newest`.
absl::StatusOr<int64_t> FormatOf(Connection& connection, const PostgresUrl& url, int64_t newest);

// Within the caller's transaction, which gets the turn, brings the store to the last format. One
// of an older format N is first copied to the schema pegbar_format_N.
absl::Status Migrate(Connection& connection, const PostgresUrl& url, Migrations migrations);

}  // namespace pegbar::storage::postgres

#endif  // PEGBAR_STORAGE_POSTGRES_SCHEMA_H_
