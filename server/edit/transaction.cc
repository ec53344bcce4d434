#include "server/edit/transaction.h"

#include <algorithm>

#include "server/edit/blocks.h"
#include "server/edit/consistency.h"
#include "server/edit/library_rules.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/index.h"
#include "server/model/key_tree.h"
#include "server/model/libraries.h"
#include "server/model/selection.h"
#include "server/model/skeleton.h"

namespace pegbar::edit {

using model::Id;
using model::RecordPtr;

namespace {

// A data-block's past goes with its id, so nobody may take an id whose past they cannot read.
absl::Status CheckHasNoHiddenPast(const model::Snapshot& snapshot, const Id& id) {
  if (!snapshot.veiled() || !model::ParseId(id)) return absl::OkStatus();
  const model::Snapshot whole = snapshot.Unveiled();
  ASSIGN_OR_RETURN(const model::BlockPtr trashed, whole.Block(model::TrashId(id)));
  ASSIGN_OR_RETURN(const std::string home, trashed ? model::HomeOf(*trashed) : snapshot.LastHome(id));
  if (!home.empty()) return snapshot.access().Require(v1::ROLE_READER, home);
  // It may have come only in a bundle's states.
  ASSIGN_OR_RETURN(const auto keepers, whole.ScanIndex(model::KeepersPrefix(id), "", 1));
  return keepers.empty() ? absl::OkStatus() : model::OutOfSight();
}

}  // namespace

Transaction::Transaction(model::Snapshot base, Stamp stamp)
    : base_(std::move(base)),
      overlay_(std::make_shared<model::Overlay>(model::Overlay{.beneath = base_.overlay()})),
      snapshot_(base_.With(overlay_)),
      stamp_(std::move(stamp)) {}

model::Snapshot Transaction::Frozen() const {
  if (edited_.empty()) return base_;
  auto copy = std::make_shared<model::Overlay>(*overlay_);
  for (auto& [id, block] : copy->blocks) {
    if (block) block = std::make_shared<const model::DataBlock>(*block);
  }
  return base_.With(std::move(copy));
}

absl::Status Transaction::Authorize(const model::DataBlock& block) const {
  if (block.is_hidden()) return model::OutOfSight();
  const v1::Role to_commit = block.header().has_library() ? v1::ROLE_ADMIN : v1::ROLE_EDITOR;
  return base_.access().Require(stamp_.revision == 0 ? v1::ROLE_READER : to_commit,
                                model::HomeOf(block));
}

absl::StatusOr<Transaction::Edited*> Transaction::Open(const Id& id) {
  if (const auto found = edited_.find(id); found != edited_.end()) return &found->second;
  ASSIGN_OR_RETURN(model::BlockPtr before, base_.Unveiled().Block(id));
  RETURN_IF_ERROR(before ? Authorize(*before) : CheckHasNoHiddenPast(base_, id));
  Edited& edited = edited_[id];
  if (before) edited.after = std::make_shared<model::DataBlock>(*before);
  edited.before = std::move(before);
  overlay_->blocks[id] = edited.after;
  return &edited;
}

void Transaction::Reindex(const Id& block, const RecordPtr& record, bool present) {
  if (!record) return;
  // Edits hold a data-block's id and name, which lie in its header, across writes.
  if (!present && record->value.has_header()) former_headers_.push_back(record);
  for (std::string& entry : model::IndexEntriesOf(block, *record)) {
    if (model::IsUseEntry(entry))
      overlay_->users_gained[model::ParseUseEntry(entry).target] += present ? 1 : -1;
    // Taking an entry out and putting it back, or the reverse, is no change.
    const auto [at, added] = overlay_->index.try_emplace(std::move(entry), present);
    if (!added && at->second != present) overlay_->index.erase(at);
  }
}

absl::Status Transaction::Put(const Id& block, records::Record value) {
  value.DiscardUnknownFields();
  ASSIGN_OR_RETURN(const std::vector<Id> kept, model::KeptBy(snapshot_, block, value));
  value.clear_kept();
  RETURN_IF_ERROR(model::CheckRecord(value));
  RETURN_IF_ERROR(model::CheckKeptSelectors(value));
  value.mutable_kept()->Assign(kept.begin(), kept.end());
  ASSIGN_OR_RETURN(const RecordPtr record, model::MakeRecord(std::move(value)));
  return Put(block, record);
}

absl::Status Transaction::Put(const Id& block, const RecordPtr& record) {
  ASSIGN_OR_RETURN(Edited* const edited, Open(block));
  if (edited->after) {
    Reindex(block, edited->after->Find(record->key), false);
    edited->after->Put(record);
  } else if (record->value.has_header()) {
    overlay_->blocks[block] = edited->after = std::make_shared<model::DataBlock>(record);
  } else {
    return model::NotFound("data-block ", block, " does not exist");
  }
  if (record->value.has_header()) RETURN_IF_ERROR(Authorize(*edited->after));
  Reindex(block, record, true);
  edited->keys.insert(record->key);
  return absl::OkStatus();
}

absl::Status Transaction::Remove(const Id& block, std::string_view key) {
  ASSIGN_OR_RETURN(Edited* const edited, Open(block));
  if (!edited->after) return absl::OkStatus();
  edited->keys.emplace(key);
  Reindex(block, edited->after->Find(key), false);
  edited->after->Remove(key);
  return absl::OkStatus();
}

absl::Status Transaction::Reset(const Id& id, const model::BlockPtr& block) {
  ASSIGN_OR_RETURN(Edited* const edited, Open(id));
  if (block) RETURN_IF_ERROR(Authorize(*block));
  const auto note_all = [&](bool present) {
    if (!edited->after) return;
    for (const RecordPtr& record : edited->after->Scan("")) {
      Reindex(id, record, present);
      edited->keys.insert(record->key);
    }
  };
  note_all(false);
  edited->after = block ? std::make_shared<model::DataBlock>(*block) : nullptr;
  overlay_->blocks[id] = edited->after;
  note_all(true);
  return absl::OkStatus();
}

absl::StatusOr<std::string> Transaction::Freeze(
    absl::FunctionRef<absl::StatusOr<std::string>(model::Freezer&)> write) {
  model::ChunkMap written;
  model::Freezer freezer(written, &chunks());
  ASSIGN_OR_RETURN(std::string name, write(freezer));
  chunks().insert(written.begin(), written.end());
  frozen_chunks_.insert(written.begin(), written.end());
  return name;
}

void Transaction::Warn(std::string warning) {
  constexpr size_t kMaxWarnings = 100;
  if (warnings_.size() == kMaxWarnings) warning = "further warnings are left out";
  if (warnings_.size() > kMaxWarnings || std::ranges::count(warnings_, warning) > 0) return;
  warnings_.push_back(std::move(warning));
}

void Transaction::Tidy() {
  constexpr size_t kSlack = 2048;
  if (chunks().size() < tidy_at_ + kSlack) return;
  DropUnreachedChunks();
  tidy_at_ = 2 * chunks().size();
}

void Transaction::DropUnreachedChunks() {
  model::ChunkMap reached = frozen_chunks_;
  for (const auto& [id, edited] : edited_) {
    if (!edited.after) continue;
    for (const std::string& hash : model::ChunksOf(edited.after->header())) {
      if (const auto chunk = chunks().find(hash); chunk != chunks().end()) reached.insert(*chunk);
    }
    for (const std::string& key : edited.keys) {
      const RecordPtr record = edited.after->Find(key);
      if (record && record->value.has_channel()) {
        model::CollectChunks(record->keys(), chunks(), reached);
      }
    }
  }
  chunks() = std::move(reached);
}

absl::Status Transaction::CheckRights(const Id& id, const Edited& edited) const {
  const model::DataBlock* block = edited.before.get();
  if (!confined_ || !block || block->is_entry() || unlocked_.contains(id)) return absl::OkStatus();
  RETURN_IF_ERROR(CheckPresent(*block));
  if (block->library() == snapshot_.library()) return absl::OkStatus();
  return model::Error(v1::ERROR_REASON_READ_ONLY, model::Describe(*block), " is in library ",
                      model::Quoted(block->library()), ", and read-only from ",
                      model::Quoted(snapshot_.library()),
                      "; work in its library, or make an override or a local copy");
}

absl::Status Transaction::CheckRules(const model::Snapshot& seen) const {
  std::vector<Id> reshaped;
  for (const auto& [id, edited] : edited_) {
    const auto& [before, after, keys, changed] = edited;
    RETURN_IF_ERROR(CheckConsistency(seen, before.get(), after.get(), changed));
    if (before && !after) RETURN_IF_ERROR(CheckUnused(seen, *before, released_.contains(id)));
    if (Reshapes(before.get(), after.get(), changed)) reshaped.push_back(id);
  }
  return CheckInstancing(seen, std::move(reshaped));
}

absl::StatusOr<Change> Transaction::Finish() && {
  Change change;
  for (auto& [id, edited] : edited_) {
    RETURN_IF_ERROR(CheckRights(id, edited));
    for (const std::string& key : edited.keys) {
      const RecordPtr before = edited.before ? edited.before->Find(key) : nullptr;
      RecordPtr after = edited.after ? edited.after->Find(key) : nullptr;
      if (before && after ? before->digest == after->digest : before == after) continue;
      edited.changed.push_back(key);
      change.records.push_back({id, key, std::move(after)});
    }
  }
  const model::Snapshot whole = snapshot_.Unveiled();
  if (absl::Status broken = CheckRules(whole); !broken.ok()) {
    const v1::ErrorReason reason = model::ReasonOf(broken);
    if (!snapshot_.veiled() || reason == v1::ERROR_REASON_CANCELLED ||
        reason == v1::ERROR_REASON_UNAVAILABLE) {
      return broken;
    }
    // That message may name what is hidden.
    RETURN_IF_ERROR(CheckRules(snapshot_));
    return model::Error(v1::ERROR_REASON_IN_USE,
                        "the change does not fit with something in a library that you may not "
                        "read; ask someone who may to make it");
  }
  for (const auto& [id, gained] : overlay_->users_gained) {
    if (gained == 0) continue;
    ASSIGN_OR_RETURN(change.user_counts[id], whole.UserCount(id));
  }
  DropUnreachedChunks();
  change.overlay = std::move(overlay_);
  change.footprint = std::move(footprint_).Build();
  return change;
}

}  // namespace pegbar::edit
