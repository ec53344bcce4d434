#ifndef PEGBAR_SERVER_FORMATS_BVH_HIERARCHY_H_
#define PEGBAR_SERVER_FORMATS_BVH_HIERARCHY_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/data_block.pb.h"
#include "server/formats/bvh_scanner.h"
#include "server/model/path.h"

namespace pegbar::formats {

// What one number of each motion row drives.
struct BvhColumn {
  int joint = 0;
  model::Role role = model::Role::kLocation;
  int axis = 0;

  friend bool operator==(const BvhColumn&, const BvhColumn&) = default;
};

struct BvhHierarchy {
  v1::Skeleton skeleton;
  std::vector<BvhColumn> columns;
};

// Reads from the start of a file to the end of its last ROOT.
absl::StatusOr<BvhHierarchy> ReadBvhHierarchy(BvhScanner& scanner,
                                              std::vector<std::string>& warnings);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_BVH_HIERARCHY_H_
