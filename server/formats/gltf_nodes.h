#ifndef PEGBAR_SERVER_FORMATS_GLTF_NODES_H_
#define PEGBAR_SERVER_FORMATS_GLTF_NODES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/data_block.pb.h"
#include "server/formats/json.h"

namespace pegbar::formats {

// The joint name of each node, in file order. There is one at least.
absl::StatusOr<std::vector<std::string>> ReadNodeNames(const Json& nodes,
                                                       std::vector<std::string>& warnings);

// All the nodes as joints, depth first. `moved` tells which have a channel on their transform.
absl::StatusOr<v1::Skeleton> ReadNodeTree(const Json& nodes, const std::vector<std::string>& names,
                                          const std::vector<bool>& moved,
                                          std::vector<std::string>& warnings);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_GLTF_NODES_H_
