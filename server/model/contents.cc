#include "server/model/contents.h"

#include "absl/container/flat_hash_set.h"
#include "server/model/error.h"

namespace pegbar::model {

absl::StatusOr<Contents> ContentsOf(const Snapshot& snapshot, const BlockPtr& block) {
  Digester digester;
  Contents contents{.followed = {block->id()}};
  absl::flat_hash_set<Id> seen = {block->id()};
  for (size_t i = 0; i < contents.followed.size(); ++i) {
    ASSIGN_OR_RETURN(const BlockPtr next, i == 0 ? block : snapshot.Block(contents.followed[i]));
    if (!next) continue;
    // That covers what is pinned, which never changes.
    digester.Add(next->digest());
    for (const auto& [source, count] : next->sources()) {
      const auto& [id, pinned_at] = source;
      if (!pinned_at && seen.insert(id).second) contents.followed.push_back(id);
    }
  }
  contents.digest = digester.Finish();
  return contents;
}

}  // namespace pegbar::model
