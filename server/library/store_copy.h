#ifndef PEGBAR_SERVER_LIBRARY_STORE_COPY_H_
#define PEGBAR_SERVER_LIBRARY_STORE_COPY_H_

#include "absl/functional/function_ref.h"
#include "server/library/store_address.h"
#include "server/library/store_check.h"
#include "storage/rows.h"

namespace pegbar::library {

// Has `fill` make a store with the contents of `source` and a new history id. The copy is approved
// only if it reads back as it was written, and has no fault that CheckStore would find.
absl::StatusOr<CheckReport> CopyInto(const StoreAddress& source,
                                     absl::FunctionRef<absl::Status(const storage::Filling&)> fill);

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_STORE_COPY_H_
