#ifndef PEGBAR_SERVER_MODEL_RIG_TYPES_H_
#define PEGBAR_SERVER_MODEL_RIG_TYPES_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_join.h"
#include "server/model/rig.h"

namespace pegbar::model {

// Checks the types of a node's inputs, and sets its `type` and, for a math node, its `operation`.
// The node's `mode` and `cases`, and the types of the nodes that it takes values from, must be set.
absl::Status InferRigType(const RigGraph& graph, RigGraph::Node& node);

// For messages about rigs: all the names as they are, with commas between.
template <typename Names>
std::string ListInOrder(const Names& names) {
  return absl::StrJoin(names, ", ", [](std::string* out, std::string_view name) { *out += name; });
}

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_RIG_TYPES_H_
