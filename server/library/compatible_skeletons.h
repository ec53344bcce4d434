#ifndef PEGBAR_SERVER_LIBRARY_COMPATIBLE_SKELETONS_H_
#define PEGBAR_SERVER_LIBRARY_COMPATIBLE_SKELETONS_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/model/snapshot.h"

namespace pegbar::library {

// The Skeletons of whose joints a skeleton of the data-block at `address` has at least `share`, by
// name and apart from namespaces. It loads one Skeleton for each distinct set of names.
absl::StatusOr<std::vector<model::Id>> CompatibleSkeletons(const model::Snapshot& snapshot,
                                                           std::string_view address, double share);

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_COMPATIBLE_SKELETONS_H_
