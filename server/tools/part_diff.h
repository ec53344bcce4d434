#ifndef PEGBAR_SERVER_TOOLS_PART_DIFF_H_
#define PEGBAR_SERVER_TOOLS_PART_DIFF_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/diff.pb.h"
#include "server/model/snapshot.h"

namespace pegbar::tools {

struct ChangedPart {
  v1::PartDifference difference;    // Without authors.
  std::string record;               // Its key in the difference's data-block.
  std::vector<std::string> within;  // If it was created, the sorted keys of what it holds.
};

// How two stored data-blocks differ, and then each that both play unpinned. `head` has the versions
// that their references name.
absl::StatusOr<std::vector<ChangedPart>> CompareParts(const model::Snapshot& head,
                                                      const model::Referent& before,
                                                      const model::Referent& after);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_PART_DIFF_H_
