#ifndef PEGBAR_SERVER_MODEL_SWAP_H_
#define PEGBAR_SERVER_MODEL_SWAP_H_

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "server/model/snapshot.h"

namespace pegbar::model {

// A snapshot in which a data-block is played in another state. It serves only to evaluate: its
// index and user counts are the old ones.
struct Swapped {
  Snapshot snapshot;
  // For each user that differs, the references that it had.
  std::map<Id, std::vector<v1::Reference>> replaced;
};

enum class SwapScope : uint8_t { kAll, kNotFollowingHead };

// Puts `to` for the references by which `users` play its data-block, whoever may change them. A
// slot's skeleton that is pinned moves along, as it does when a strip's source is updated.
absl::StatusOr<Swapped> SwapIn(const Snapshot& snapshot, std::span<const Id> users,
                               const v1::Reference& to, SwapScope scope);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_SWAP_H_
