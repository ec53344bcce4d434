#ifndef PEGBAR_SERVER_LIBRARY_PRUNING_H_
#define PEGBAR_SERVER_LIBRARY_PRUNING_H_

#include "absl/status/statusor.h"
#include "pegbar/v1/admin_service.pb.h"
#include "server/library/library.h"

namespace pegbar::library {

// First it stores which revisions stay, and only then removes what none of them needs. So it may
// stop at any point, and the next one finishes its work.
absl::StatusOr<v1::PruneHistoryResponse> PruneHistory(Library& library, const Caller& caller,
                                                      const v1::PruneHistoryRequest& request);

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_PRUNING_H_
