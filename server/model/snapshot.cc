#include "server/model/snapshot.h"

#include "server/model/error.h"

namespace pegbar::model {

std::string AddChunk(ChunkMap& chunks, std::string bytes) {
  std::string hash = Sha256(bytes);
  chunks.try_emplace(hash, std::make_shared<const std::string>(std::move(bytes)));
  return hash;
}

absl::StatusOr<Snapshot> Snapshot::At(Revision revision) const {
  if (revision < 0 || revision > revision_) {
    return Error(v1::ERROR_REASON_REVISION_UNAVAILABLE, "there is no revision ", revision,
                 "; the library is at revision ", revision_);
  }
  return Snapshot(*source_, revision);
}

Snapshot Snapshot::With(std::shared_ptr<const Overlay> overlay) const {
  Snapshot covered(*source_, revision_);
  covered.overlay_ = std::move(overlay);
  return covered;
}

absl::StatusOr<BlockPtr> Snapshot::Block(const Id& id) const {
  for (const Overlay* overlay = overlay_.get(); overlay; overlay = overlay->beneath.get()) {
    if (const auto found = overlay->blocks.find(id); found != overlay->blocks.end()) {
      return found->second;
    }
  }
  return source_->LoadBlock(id, revision_);
}

absl::StatusOr<std::vector<std::string>> Snapshot::ScanIndex(std::string_view prefix,
                                                             std::string_view after,
                                                             size_t limit) const {
  std::map<std::string, bool> present;
  for (const Overlay* overlay = overlay_.get(); overlay; overlay = overlay->beneath.get()) {
    for (auto entry = overlay->index.lower_bound(prefix);
         entry != overlay->index.end() && entry->first.starts_with(prefix); ++entry) {
      if (entry->first > after) present.insert(*entry);
    }
  }
  // Each change may hide one stored entry.
  ASSIGN_OR_RETURN(std::vector<std::string> entries,
                   source_->ScanIndex(prefix, after, limit + present.size(), revision_));
  if (present.empty()) return entries;
  for (std::string& entry : entries) present.try_emplace(std::move(entry), true);
  entries.clear();
  for (const auto& [entry, is_present] : present) {
    if (is_present && entries.size() < limit) entries.push_back(entry);
  }
  return entries;
}

absl::StatusOr<ChunkPtr> Snapshot::Chunk(const std::string& hash) const {
  for (const Overlay* overlay = overlay_.get(); overlay; overlay = overlay->beneath.get()) {
    if (const auto found = overlay->chunks.find(hash); found != overlay->chunks.end()) {
      return found->second;
    }
  }
  return source_->LoadChunk(hash);
}

}  // namespace pegbar::model
