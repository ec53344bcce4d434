#ifndef PEGBAR_SERVER_MODEL_CONTENTS_H_
#define PEGBAR_SERVER_MODEL_CONTENTS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "server/model/snapshot.h"

namespace pegbar::model {

// All that evaluating a data-block may read.
struct Contents {
  Digest digest;  // Equal for equal contents.
  // What that is made of: those that are read at the head, and a digest of all else.
  std::vector<BlockPtr> unpinned;
  Digest beyond_unpinned;
  // The data-block first, then those whose change at the head may change a result.
  std::vector<Id> followed;
  // The placeholders among them.
  std::vector<BlockPtr> placeholders;
};
absl::StatusOr<Contents> ContentsOf(const Snapshot& snapshot, const BlockPtr& block);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_CONTENTS_H_
