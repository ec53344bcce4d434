#ifndef PEGBAR_SERVER_LIBRARY_STORE_CHECK_H_
#define PEGBAR_SERVER_LIBRARY_STORE_CHECK_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/library/store_address.h"
#include "server/model/id.h"

namespace pegbar::library {

inline constexpr size_t kMaxFaultsListed = 100;

struct CheckReport {
  model::Revision revision = 0;
  size_t data_blocks = 0;
  size_t fault_count = 0;
  std::vector<std::string> faults;  // The first of them, a line each.
};

// Verifies a store and, at its head, all that is derived from the records.
// It writes nothing, and a Library may have the store open. Fails only if there is none to check.
absl::StatusOr<CheckReport> CheckStore(const StoreAddress& address);

// Its two halves: for a back end to verify a store, and for the store that it then gives.
storage::Verification VerificationInto(CheckReport& report);
void CheckHead(storage::Store& store, CheckReport& report);

// Fails if the report has a fault.
absl::Status RefuseFaultyCopy(const CheckReport& report);

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_STORE_CHECK_H_
