#ifndef PEGBAR_STORAGE_SQLITE_VERIFY_H_
#define PEGBAR_STORAGE_SQLITE_VERIFY_H_

#include "storage/rows.h"
#include "storage/sqlite/connection.h"

namespace pegbar::storage::sqlite {

// Reads the whole file, and reports what is wrong with it. The connection is in a transaction.
void Verify(Connection& connection, const Verification& verification);

}  // namespace pegbar::storage::sqlite

#endif  // PEGBAR_STORAGE_SQLITE_VERIFY_H_
