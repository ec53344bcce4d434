#ifndef PEGBAR_STORAGE_POSTGRES_ALL_ROWS_H_
#define PEGBAR_STORAGE_POSTGRES_ALL_ROWS_H_

#include "storage/postgres/connection.h"
#include "storage/rows.h"

// Passes over all of a store. The connection is in a transaction.
namespace pegbar::storage::postgres {

// Stops at the first row that is damaged.
absl::Status ReadAllRows(Connection& connection, RowSink& sink);

// Reports what is wrong with the store. Fails only if it cannot be read to the end.
absl::Status Verify(Connection& connection, const Verification& verification);

// Into tables that are empty.
absl::Status WriteAllRows(Connection& connection, const Filling& filling);

}  // namespace pegbar::storage::postgres

#endif  // PEGBAR_STORAGE_POSTGRES_ALL_ROWS_H_
