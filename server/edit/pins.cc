#include "server/edit/pins.h"

#include <algorithm>

#include "server/edit/apply.h"
#include "server/model/error.h"
#include "server/model/follow.h"
#include "server/model/references.h"

namespace pegbar::edit {
namespace {

using model::BlockPtr;
using model::DataBlock;
using model::Id;
using model::RecordPtr;
using model::Snapshot;

// Nothing if no slot of the source has that skeleton or rig.
absl::StatusOr<std::optional<v1::Reference>> AsInSource(const Snapshot& snapshot,
                                                        const v1::Reference& source,
                                                        const Id& skeleton) {
  ASSIGN_OR_RETURN(const model::Referent played, model::Follow(snapshot, source));
  for (const RecordPtr& slot : played.block->Scan(model::kSlotPrefix)) {
    for (const model::HeldReference& held : model::ReferencesOf(slot->value)) {
      if (held.reference->data_block() == skeleton)
        return Rebase(snapshot, played.snapshot, *held.reference);
    }
  }
  return std::nullopt;
}

absl::StatusOr<bool> AnySame(PinJudge& judge, const std::vector<v1::Reference>& references,
                             const v1::Reference& one) {
  for (const v1::Reference& reference : references) {
    ASSIGN_OR_RETURN(const bool same, judge.Same(reference, one));
    if (same) return true;
  }
  return false;
}

absl::StatusOr<bool> PlaysAnyHead(const Snapshot& snapshot, const DataBlock& animation) {
  for (const auto& [source, count] : animation.sources()) {
    if (!source.second.empty()) continue;
    ASSIGN_OR_RETURN(const BlockPtr target, snapshot.Block(source.first));
    if (target && target->settings().has_animation()) return true;
  }
  return false;
}

// Whether a slot's skeleton or rig is to become `wanted`.
absl::StatusOr<bool> GoesAlong(Transaction& transaction, const DataBlock& animation,
                               const model::Record& slot, const model::HeldReference& held,
                               const v1::Reference& old_source, const v1::Reference& wanted) {
  const Snapshot& snapshot = transaction.snapshot();
  const v1::Reference& current = *held.reference;
  PinJudge judge(snapshot, false);
  if (model::FollowsHead(current)) {
    ASSIGN_OR_RETURN(const bool plays_head, PlaysAnyHead(snapshot, animation));
    ASSIGN_OR_RETURN(const bool same, judge.Same(current, wanted));
    if (!plays_head && (same || animation.Scan(model::kChannelPrefix).empty())) return true;
    transaction.Warn(model::Text(
        "the ", held.field, " of ", model::Describe(animation, slot.key),
        " follows the head, so editing it will change how pinned strips play; pin it too"));
    return false;
  }
  if (old_source.data_block().empty() || model::FollowsHead(old_source)) return false;
  ASSIGN_OR_RETURN(const auto as_before, AsInSource(snapshot, old_source, current.data_block()));
  if (!as_before) return false;
  ASSIGN_OR_RETURN(const bool was_along, judge.Same(current, *as_before));
  ASSIGN_OR_RETURN(const auto others, judge.AsInPinnedSources(animation, current.data_block()));
  ASSIGN_OR_RETURN(const bool still_needed, AnySame(judge, others, current));
  return was_along && !still_needed;
}

}  // namespace

absl::StatusOr<bool> PinJudge::Same(const v1::Reference& a, const v1::Reference& b) {
  ASSIGN_OR_RETURN(const std::string first, freezer_.Freeze(snapshot_, a));
  ASSIGN_OR_RETURN(const std::string second, freezer_.Freeze(snapshot_, b));
  unused_chunks_.clear();
  return first == second;
}

absl::StatusOr<std::vector<v1::Reference>> PinJudge::AsInPinnedSources(const DataBlock& animation,
                                                                       const Id& skeleton) const {
  std::vector<v1::Reference> found;
  for (const auto& [source, count] : animation.sources()) {
    v1::Reference reference;
    if (source.second.empty() || !reference.ParseFromString(source.second)) continue;
    ASSIGN_OR_RETURN(std::optional<v1::Reference> there,
                     AsInSource(snapshot_, reference, skeleton));
    if (there) found.push_back(*std::move(there));
  }
  return found;
}

absl::StatusOr<PinJudge::Verdict> PinJudge::Judge(const DataBlock& user,
                                                  const model::Record& record,
                                                  const v1::Reference& reference) {
  Verdict verdict;
  ASSIGN_OR_RETURN(const BlockPtr head, snapshot_.Block(reference.data_block()));
  if (model::FollowsHead(reference) || !head || head->is_placeholder()) return verdict;
  v1::Reference newer = reference;
  if (reference.has_version() || reference.has_latest())
    verdict.version = model::VersionFor(*head, reference);
  for (const RecordPtr& version : head->Scan(model::kVersionPrefix)) {
    if (reference.has_state() && version->version().state() == reference.state())
      verdict.version = version;
  }
  if (reference.has_latest()) return verdict;
  if (record.value.has_slot() && !reference.has_version()) {
    ASSIGN_OR_RETURN(const auto wanted, AsInPinnedSources(user, head->id()));
    ASSIGN_OR_RETURN(const bool in_step, AnySame(*this, wanted, reference));
    if (!wanted.empty() && !in_step) verdict.update = wanted.front();
    if (!wanted.empty()) return verdict;
  }
  if (verdict.version) {
    newer.set_latest(approved_only_ ? v1::LATEST_APPROVED : v1::LATEST_PUBLISHED);
    const RecordPtr latest = model::VersionFor(*head, newer);
    if (!latest || latest->version().number() <= verdict.version->version().number())
      return verdict;
    newer.set_version(latest->version().number());
    verdict.update = newer;
    return verdict;
  }
  // A data-block that plays its own past would be outdated by each update.
  if (head->id() == user.id()) return verdict;
  newer.clear_when();
  ASSIGN_OR_RETURN(const bool same, Same(reference, newer));
  newer.set_revision(snapshot_.revision());
  if (!same) verdict.update = newer;
  return verdict;
}

absl::Status PinSkeletonsAlong(Transaction& transaction, const Id& animation,
                               const v1::Strip& strip, const v1::Reference& old_source) {
  const v1::Reference& source = strip.animation().source();
  if (!strip.has_animation() || (model::FollowsHead(source) && model::FollowsHead(old_source)))
    return absl::OkStatus();
  for (const v1::SlotMapping& pair : strip.animation().slots()) {
    ASSIGN_OR_RETURN(const BlockPtr block, transaction.snapshot().Block(animation));
    const RecordPtr slot = block->Find(model::SlotKey(pair.slot()));
    if (!slot) continue;
    for (const model::HeldReference& held : model::ReferencesOf(slot->value)) {
      const v1::Reference& current = *held.reference;
      ASSIGN_OR_RETURN(const auto wanted,
                       AsInSource(transaction.snapshot(), source, current.data_block()));
      if (!wanted || model::Serialize(*wanted) == model::Serialize(current)) continue;
      ASSIGN_OR_RETURN(const bool goes_along,
                       GoesAlong(transaction, *block, *slot, held, old_source, *wanted));
      if (!goes_along) continue;
      v1::UpdateSlot update;
      update.set_animation(animation);
      update.set_slot(pair.slot());
      v1::Slot& values = *update.mutable_values();
      *(held.kind == v1::USE_KIND_RIG ? values.mutable_rig() : values.mutable_skeleton()) = *wanted;
      update.mutable_update_mask()->add_paths(std::string(held.field));
      RETURN_IF_ERROR(Apply(transaction, update).status());
    }
  }
  return absl::OkStatus();
}

}  // namespace pegbar::edit
