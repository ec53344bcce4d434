#ifndef PEGBAR_STORAGE_POSTGRES_POSTGRES_STORE_H_
#define PEGBAR_STORAGE_POSTGRES_POSTGRES_STORE_H_

#include <memory>

#include "storage/postgres/url.h"
#include "storage/rows.h"
#include "storage/store.h"

// A store in the schema "pegbar" of a PostgreSQL database. Errors are sentences for the operator,
// and never have the password.
namespace pegbar::storage {

// Creates or upgrades the store if need be. Any number of processes may have it open, and it
// outlasts a restart of the database.
absl::StatusOr<std::unique_ptr<Store>> OpenPostgresStore(const PostgresUrl& url);

// FailedPrecondition unless the database has a store.
absl::Status CheckPostgresStoreExists(const PostgresUrl& url);

// Verifies all of the store, which servers may be using. Returns it as it was verified, read-only.
absl::StatusOr<std::unique_ptr<Store>> InspectPostgresStore(const PostgresUrl& url,
                                                            const Verification& verification);

// Gives `sink` the store as it is at one moment.
absl::Status ExportPostgresStore(const PostgresUrl& url, RowSink& sink);

// In one transaction. FailedPrecondition unless the database has no store, or an unused one.
absl::Status FillPostgresStore(const PostgresUrl& url, const Filling& filling);

}  // namespace pegbar::storage

#endif  // PEGBAR_STORAGE_POSTGRES_POSTGRES_STORE_H_
