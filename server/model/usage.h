#ifndef PEGBAR_SERVER_MODEL_USAGE_H_
#define PEGBAR_SERVER_MODEL_USAGE_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/model/index.h"
#include "server/model/references.h"
#include "server/model/snapshot.h"

// What uses what, from the index.

namespace pegbar::model {

// Up to `limit` of those that need it, and then as many of those that keep it. With an empty
// target, those of all data-blocks.
absl::StatusOr<std::vector<Use>> UsesOf(const Snapshot& snapshot, const Id& target,
                                        size_t limit = kAllEntries);

struct NestedUse {
  Use use;
  int depth;
};
// The first `limit` of the uses of a data-block and then, if `transitive`, of those of each user.
absl::StatusOr<std::vector<NestedUse>> NearestUsesOf(const Snapshot& snapshot, const Id& target,
                                                     bool transitive, size_t limit);

// Without its depth.
v1::User ToMessage(const DataBlock& user, const Record& record, const HeldReference& held);
absl::StatusOr<v1::User> ToMessage(const Snapshot& snapshot, const Use& use);

// Those of `candidates` that neither a root nor any other data-block uses, however indirectly.
absl::StatusOr<std::vector<v1::DataBlockName>> OrphansAmong(
    const Snapshot& snapshot, std::vector<v1::DataBlockName> candidates);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_USAGE_H_
