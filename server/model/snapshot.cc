#include "server/model/snapshot.h"

#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/model/index.h"

namespace pegbar::model {
namespace {

// Visits overlays from the top for as long as `visit` returns true, and says whether that and all
// of them let it get to the source.
template <typename Visit>
bool Descend(const Overlay* overlay, const Visit& visit) {
  for (; overlay; overlay = overlay->beneath.get()) {
    if (!visit(overlay->frozen ? *overlay->frozen : *overlay) || overlay->frozen) return false;
  }
  return true;
}

}  // namespace

std::string AddChunk(ChunkMap& chunks, std::string bytes) {
  std::string hash = Sha256(bytes);
  chunks.try_emplace(hash, std::make_shared<const std::string>(std::move(bytes)));
  return hash;
}

absl::Status Snapshot::CheckReached(Revision revision) const {
  if (revision >= 0 && revision <= revision_) return absl::OkStatus();
  return Error(v1::ERROR_REASON_REVISION_UNAVAILABLE, "there is no revision ", revision,
               "; the library is at revision ", revision_);
}

absl::StatusOr<Snapshot> Snapshot::At(Revision revision) const {
  RETURN_IF_ERROR(CheckReached(revision));
  RETURN_IF_ERROR(source_->CheckRetained(revision));
  Snapshot earlier = With(nullptr);
  earlier.revision_ = revision;
  return earlier;
}

Snapshot Snapshot::With(std::shared_ptr<const Overlay> overlay) const {
  Snapshot covered(*source_, revision_);
  covered.overlay_ = std::move(overlay);
  covered.library_ = library_;
  covered.access_ = access_;
  covered.head_ = head_;
  return covered;
}

Snapshot Snapshot::In(std::string library) const {
  Snapshot moved = *this;
  moved.library_ = std::move(library);
  return moved;
}

Digest Snapshot::identity() const { return DigestOf(overlay_ ? -1 : revision_, state()); }

absl::StatusOr<BlockPtr> Snapshot::Block(const Id& id) const {
  ASSIGN_OR_RETURN(BlockPtr block, Find(id, &RecordSource::LoadBlock));
  if (block && veiled()) return Veil(std::move(block));
  return block;
}

absl::StatusOr<BlockPtr> Snapshot::Find(const Id& id, Load load) const {
  BlockPtr block;
  const bool reaches_source = Descend(overlay_.get(), [&](const Overlay& overlay) {
    const auto found = overlay.blocks.find(id);
    if (found != overlay.blocks.end()) block = found->second;
    return found == overlay.blocks.end();
  });
  if (!reaches_source) return block;
  return (source_->*load)(id, revision_);
}

absl::StatusOr<std::vector<std::string>> Snapshot::ScanIndex(std::string_view prefix,
                                                             std::string_view after,
                                                             size_t limit) const {
  return veiled() ? ScanVeiled(prefix, std::string(after), limit) : ScanAll(prefix, after, limit);
}

absl::StatusOr<std::vector<std::string>> Snapshot::ScanAll(std::string_view prefix,
                                                           std::string_view after,
                                                           size_t limit) const {
  std::map<std::string, bool> present;
  const bool reaches_source = Descend(overlay_.get(), [&](const Overlay& overlay) {
    for (auto entry = overlay.index.lower_bound(prefix);
         entry != overlay.index.end() && entry->first.starts_with(prefix); ++entry) {
      if (entry->first > after) present.insert(*entry);
    }
    return true;
  });
  std::vector<std::string> entries;
  if (reaches_source) {
    // Each change may hide one stored entry.
    const size_t wanted = std::min(limit + present.size(), std::max(limit, kAllEntries));
    ASSIGN_OR_RETURN(entries, source_->ScanIndex(prefix, after, wanted, revision_));
  }
  if (present.empty()) return entries;
  for (std::string& entry : entries) present.try_emplace(std::move(entry), true);
  entries.clear();
  for (const auto& [entry, is_present] : present) {
    if (is_present && entries.size() < limit) entries.push_back(entry);
  }
  return entries;
}

absl::StatusOr<int64_t> Snapshot::UserCount(const Id& id) const {
  if (veiled()) return CountVeiled(id);
  int64_t gained = 0;
  const bool reaches_source = Descend(overlay_.get(), [&](const Overlay& overlay) {
    const auto found = overlay.users_gained.find(id);
    if (found != overlay.users_gained.end()) gained += found->second;
    return true;
  });
  if (!reaches_source) return gained;
  ASSIGN_OR_RETURN(const int64_t stored, source_->LoadUserCount(id, revision_));
  return stored + gained;
}

absl::StatusOr<ChunkPtr> Snapshot::Chunk(const std::string& hash) const {
  RETURN_IF_ERROR(CheckCancelled());
  for (const Overlay* overlay = overlay_.get(); overlay; overlay = overlay->beneath.get()) {
    if (const auto found = overlay->chunks.find(hash); found != overlay->chunks.end()) {
      return found->second;
    }
  }
  return source_->LoadChunk(hash);
}

}  // namespace pegbar::model
