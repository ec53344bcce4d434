#include "server/edit/transaction.h"

#include <algorithm>

#include "server/edit/consistency.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/index.h"
#include "server/model/key_tree.h"

namespace pegbar::edit {

using model::Id;
using model::RecordPtr;

Transaction::Transaction(model::Snapshot base)
    : base_(std::move(base)),
      overlay_(std::make_shared<model::Overlay>(model::Overlay{.beneath = base_.overlay()})),
      snapshot_(base_.With(overlay_)) {}

model::Snapshot Transaction::Frozen() const {
  if (edited_.empty()) return base_;
  auto copy = std::make_shared<model::Overlay>(*overlay_);
  for (auto& [id, block] : copy->blocks) {
    if (block) block = std::make_shared<const model::DataBlock>(*block);
  }
  return base_.With(std::move(copy));
}

absl::StatusOr<Transaction::Edited*> Transaction::Open(const Id& id) {
  if (const auto found = edited_.find(id); found != edited_.end()) return &found->second;
  ASSIGN_OR_RETURN(model::BlockPtr before, base_.Block(id));
  Edited& edited = edited_[id];
  if (before) edited.after = std::make_shared<model::DataBlock>(*before);
  edited.before = std::move(before);
  overlay_->blocks[id] = edited.after;
  return &edited;
}

void Transaction::Reindex(const Id& block, const RecordPtr& record, bool present) {
  if (!record) return;
  for (std::string& entry : model::IndexEntriesOf(block, *record)) {
    // Taking an entry out and putting it back, or the reverse, is no change.
    const auto [at, added] = overlay_->index.try_emplace(std::move(entry), present);
    if (!added && at->second != present) overlay_->index.erase(at);
  }
}

absl::Status Transaction::Put(const Id& block, records::Record value) {
  value.DiscardUnknownFields();
  RETURN_IF_ERROR(model::CheckRecord(value));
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
  model::ChunkMap reached;
  for (const auto& [id, edited] : edited_) {
    if (!edited.after) continue;
    if (const auto joints = chunks().find(edited.after->header().joints());
        joints != chunks().end()) {
      reached.insert(*joints);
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

absl::StatusOr<Change> Transaction::Finish() && {
  Change change;
  std::vector<Id> reshaped;
  for (const auto& [id, edited] : edited_) {
    std::vector<std::string_view> changed;
    for (const std::string& key : edited.keys) {
      const RecordPtr before = edited.before ? edited.before->Find(key) : nullptr;
      RecordPtr after = edited.after ? edited.after->Find(key) : nullptr;
      if (before && after ? before->digest == after->digest : before == after) continue;
      changed.push_back(key);
      change.records.push_back({id, key, std::move(after)});
    }
    RETURN_IF_ERROR(CheckConsistency(snapshot_, edited.before.get(), edited.after.get(), changed));
    if (Reshapes(edited.before.get(), edited.after.get(), changed)) reshaped.push_back(id);
  }
  RETURN_IF_ERROR(CheckInstancing(snapshot_, std::move(reshaped)));
  DropUnreachedChunks();
  change.overlay = std::move(overlay_);
  change.footprint = std::move(footprint_).Build();
  return change;
}

}  // namespace pegbar::edit
