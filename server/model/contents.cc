#include "server/model/contents.h"

#include "absl/container/flat_hash_set.h"
#include "server/model/error.h"
#include "server/model/follow.h"

namespace pegbar::model {
namespace {

// Each once, beneath pins and versions too.
absl::StatusOr<std::vector<BlockPtr>> HiddenBeneath(const Referent& root) {
  std::vector<BlockPtr> hidden;
  absl::flat_hash_set<Digest> seen;
  for (std::vector<Referent> waiting = {root}; !waiting.empty();) {
    const Referent next = std::move(waiting.back());
    waiting.pop_back();
    if (!seen.insert(DigestOf(next.block->id(), next.snapshot.identity())).second) continue;
    if (next.block->is_hidden()) hidden.push_back(next.block);
    for (const auto& [source, count] : next.block->sources()) {
      v1::Reference reference;
      reference.ParseFromString(source.second);
      reference.set_data_block(source.first);
      absl::StatusOr<Referent> target = FollowToStored(next.snapshot, reference);
      // A transaction may be between two edits.
      if (absl::IsNotFound(target.status())) continue;
      ASSIGN_OR_RETURN(waiting.emplace_back(next), std::move(target));
    }
  }
  return hidden;
}

}  // namespace

absl::StatusOr<Contents> ContentsOf(const Snapshot& snapshot, const BlockPtr& block) {
  Digester digester;
  Contents contents;
  absl::flat_hash_set<Id> noted;
  const auto note = [&](const BlockPtr& next) {
    if (!noted.insert(next->id()).second) return;
    contents.followed.push_back(next->id());
    if (next->is_placeholder()) contents.placeholders.push_back(next);
  };
  absl::flat_hash_set<Id> seen = {block->id()};
  std::vector<BlockPtr> waiting = {block};
  for (size_t i = 0; i < waiting.size(); ++i) {
    const BlockPtr next = waiting[i];
    note(next);
    for (const auto& [source, count] : next->sources()) {
      const auto& [id, when] = source;
      if (when.empty() && !seen.insert(id).second) continue;
      ASSIGN_OR_RETURN(BlockPtr target, snapshot.Block(id));
      if (!target) continue;
      if (when.empty() || target->is_placeholder()) {
        waiting.push_back(std::move(target));
        continue;
      }
      // What is pinned never changes, but the head decides which version is meant.
      note(target);
      v1::Reference reference;
      reference.ParseFromString(when);
      if (!reference.has_version() && !reference.has_latest()) continue;
      if (const RecordPtr version = VersionFor(*target, reference))
        digester.Add(version->version().state());
    }
  }
  if (snapshot.veiled()) {
    digester.Add(snapshot.access().sight());
    ASSIGN_OR_RETURN(const std::vector<BlockPtr> hidden, HiddenBeneath({snapshot, block}));
    for (const BlockPtr& each : hidden) {
      digester.Add(each->id());
      note(each);
    }
  }
  contents.beyond_unpinned = digester.Finish();
  Digester all;
  for (const BlockPtr& each : waiting) all.Add(each->digest());
  contents.digest = all.Add(contents.beyond_unpinned).Finish();
  contents.unpinned = std::move(waiting);
  return contents;
}

}  // namespace pegbar::model
