#include "server/edit/consistency.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "server/model/error.h"
#include "server/model/index.h"
#include "server/model/layer_rules.h"
#include "server/model/limits.h"
#include "server/model/lookup.h"
#include "server/model/selection.h"

namespace pegbar::edit {
namespace {

using model::DataBlock;
using model::Describe;
using model::Error;
using model::Quoted;
using model::Record;
using model::RecordPtr;
using model::Snapshot;

constexpr size_t kAll = size_t{1} << 40;

absl::Status CheckNameIsFree(const Snapshot& snapshot, const DataBlock& block) {
  const std::string prefix =
      model::NamePrefix(block.settings().library(), block.type(), block.name());
  ASSIGN_OR_RETURN(const std::vector<std::string> holders, snapshot.ScanIndex(prefix, "", 2));
  if (holders.size() < 2) return absl::OkStatus();
  return Error(v1::ERROR_REASON_ALREADY_EXISTS, Describe(block),
               " already exists; choose another name");
}

absl::Status CheckReferences(const Snapshot& snapshot, const DataBlock& block,
                             const Record& record) {
  for (const model::HeldReference& held : model::ReferencesOf(record.value)) {
    // Even a pinned target must be alive at the head, where it is counted as in use.
    ASSIGN_OR_RETURN(const model::BlockPtr alive, snapshot.Block(held.reference->data_block()));
    if (!alive || alive->type() != held.type) {
      return model::NotFound(Describe(block, record.key), " needs ", model::TypeName(held.type),
                             " ", held.reference->data_block(), ", which has been deleted");
    }
  }
  if (!record.value.header().settings().has_assignment()) return absl::OkStatus();
  const v1::Assignment& assignment = block.settings().assignment();
  ASSIGN_OR_RETURN(const model::Referent played, model::Follow(snapshot, assignment.animation()));
  if (played.block->Find(model::SlotKey(assignment.slot()))) return absl::OkStatus();
  return Error(v1::ERROR_REASON_IN_USE, Describe(block), " plays a slot of ",
               Describe(*played.block), " that would not exist; assign it another first");
}

absl::StatusOr<std::vector<model::BlockPtr>> Users(const Snapshot& snapshot, const model::Id& id,
                                                   size_t limit) {
  ASSIGN_OR_RETURN(const std::vector<std::string> entries,
                   snapshot.ScanIndex(model::ReferrersPrefix(id), "", limit));
  std::vector<model::BlockPtr> users;
  absl::flat_hash_set<model::Id> seen;
  for (const std::string& entry : entries) {
    const model::Id user = model::BlockOfIndexEntry(entry);
    if (!seen.insert(user).second) continue;
    ASSIGN_OR_RETURN(users.emplace_back(), snapshot.Block(user));
  }
  return users;
}

absl::Status CheckUnused(const Snapshot& snapshot, const DataBlock& deleted) {
  constexpr size_t kNamed = 6;
  ASSIGN_OR_RETURN(const auto users, Users(snapshot, deleted.id(), kNamed + 1));
  if (users.empty()) return absl::OkStatus();
  std::vector<std::string> names;
  names.reserve(users.size());
  for (const auto& user : users) names.push_back(names.size() < kNamed ? Describe(*user) : "more");
  return Error(v1::ERROR_REASON_IN_USE, Describe(deleted), " is in use by ",
               absl::StrJoin(names, ", "), "; change or delete them first");
}

absl::Status CheckChannel(const DataBlock& block, const Record& record) {
  const v1::Channel& channel = record.channel();
  const bool own = channel.strip().empty();
  if (!block.Find(model::LayerKey(block.LayerOf(record.key))) ||
      (!own && !block.Find(model::SlotKey(channel.slot())))) {
    return Error(v1::ERROR_REASON_CONFLICT, "channel ", Quoted(channel.path()), " of ",
                 Describe(block), " would be left without its layer or slot");
  }
  if (own) return absl::OkStatus();
  const std::span<const RecordPtr> siblings =
      block.Scan(model::ChannelPrefix(channel.strip(), channel.slot(), record.path.property));
  const v1::Channel& first = siblings.front()->channel();
  if (siblings.size() > 1 && first.kind() != v1::CHANNEL_KIND_FCURVE) {
    return Error(v1::ERROR_REASON_CONFLICT, Describe(block, siblings.front()->key),
                 " would be keyed both whole and by component");
  }
  const auto same_order = [&](const RecordPtr& sibling) {
    return sibling->channel().euler_order() == channel.euler_order();
  };
  if (record.path.role == model::Role::kEuler && !std::ranges::all_of(siblings, same_order)) {
    return Error(v1::ERROR_REASON_CONFLICT, Describe(block, record.key),
                 " would have another Euler order than its other components");
  }
  return absl::OkStatus();
}

template <typename NameOf>
absl::Status CheckNamesDiffer(const DataBlock& block, std::string_view prefix, NameOf name_of) {
  absl::flat_hash_set<std::string_view> taken;
  for (const RecordPtr& record : block.Scan(prefix)) {
    if (taken.insert(name_of(*record)).second) continue;
    return Error(v1::ERROR_REASON_ALREADY_EXISTS, Describe(block, record->key),
                 " already exists; choose another name");
  }
  return absl::OkStatus();
}

absl::Status CheckSelector(const DataBlock& block, const Record& holder,
                           const v1::ChannelSelector& selector) {
  const bool has_slot = selector.slot().empty() || block.Find(model::SlotKey(selector.slot()));
  const auto exists = [&](const model::Id& set) {
    return block.Find(model::ChannelSetKey(set)) != nullptr;
  };
  if (has_slot && std::ranges::all_of(selector.sets(), exists)) return absl::OkStatus();
  return Error(v1::ERROR_REASON_IN_USE, Describe(block, holder.key), " names a ",
               has_slot ? "channel set" : "slot", " that would not exist; change it first");
}

absl::Status CheckLayer(const DataBlock& block, const Record& record) {
  const v1::Layer& layer = record.layer();
  RETURN_IF_ERROR(model::CheckNesting(block, layer.id()));
  int room = model::kMaxSelectorEntries;
  for (const v1::MaskEntry& entry : layer.mask()) {
    RETURN_IF_ERROR(CheckSelector(block, record, entry.channels()));
    RETURN_IF_ERROR(model::CountEntries(block, entry.channels(), room));
  }
  const RecordPtr chosen = block.Find(model::LayerKey(layer.chosen_child()));
  if (layer.chosen_child().empty() || (chosen && chosen->layer().parent() == layer.id())) {
    return absl::OkStatus();
  }
  return model::InvalidValue(Describe(block, record.key), " can choose only one of its children");
}

// The layer whose protection, or that of its ancestors, bars the change to a record. May be none.
model::Id Guardian(const DataBlock& before, const DataBlock& after, std::string_view key) {
  if (key.starts_with(model::kChannelPrefix)) return after.LayerOf(key);
  if (!key.starts_with(model::kLayerPrefix)) return {};
  const RecordPtr old = before.Find(key);
  const RecordPtr now = after.Find(key);
  if (!old || !now) return (old ? old : now)->layer().parent();
  v1::Layer switched = old->layer();
  switched.set_mute(now->layer().mute());
  switched.set_protect(now->layer().protect());
  return model::Serialize(switched) == model::Serialize(now->layer()) ? model::Id() : switched.id();
}

// Protection that a commit itself switches on or off does not hold against it.
absl::Status CheckMayChange(const DataBlock& before, const DataBlock& after, std::string_view key) {
  const model::Id layer = Guardian(before, after, key);
  if (model::CheckUnprotected(before, layer).ok()) return absl::OkStatus();
  return model::CheckUnprotected(after, layer);
}

absl::Status CheckStack(const DataBlock& block) {
  using Name = std::string_view;
  RETURN_IF_ERROR(CheckNamesDiffer(block, model::kSlotPrefix,
                                   [](const Record& r) -> Name { return r.slot().label(); }));
  RETURN_IF_ERROR(CheckNamesDiffer(block, model::kLayerPrefix,
                                   [](const Record& r) -> Name { return r.layer().name(); }));
  RETURN_IF_ERROR(CheckNamesDiffer(block, model::kChannelSetPrefix,
                                   [](const Record& r) -> Name { return r.channel_set().name(); }));
  for (const RecordPtr& layer : block.Scan(model::kLayerPrefix)) {
    RETURN_IF_ERROR(CheckLayer(block, *layer));
  }
  for (const RecordPtr& set : block.Scan(model::kChannelSetPrefix)) {
    RETURN_IF_ERROR(CheckSelector(block, *set, set->channel_set().channels()));
  }
  for (const RecordPtr& strip : block.Scan(model::kStripPrefix)) {
    if (block.Find(model::LayerKey(strip->strip().layer()))) continue;
    return Error(v1::ERROR_REASON_CONFLICT, "a strip of ", Describe(block),
                 " would be left without its layer");
  }
  return absl::OkStatus();
}

// What depended on a slot or strip that is gone.
absl::Status CheckDependents(const Snapshot& snapshot, const DataBlock& block) {
  for (const RecordPtr& channel : block.Scan(model::kChannelPrefix)) {
    RETURN_IF_ERROR(CheckChannel(block, *channel));
  }
  ASSIGN_OR_RETURN(const auto users, Users(snapshot, block.id(), kAll));
  for (const model::BlockPtr& user : users) {
    RETURN_IF_ERROR(CheckReferences(snapshot, *user, *user->Find(model::kHeaderKey)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckConsistency(const Snapshot& snapshot, const DataBlock* before,
                              const DataBlock* after, std::span<const std::string_view> changed) {
  if (!after) return before ? CheckUnused(snapshot, *before) : absl::OkStatus();
  if (before && before->type() != after->type()) {
    return model::InvalidValue("the id of ", Describe(*before), " cannot pass to another type");
  }
  bool stack_changed = false;
  bool part_removed = false;
  for (const std::string_view key : changed) {
    if (before) RETURN_IF_ERROR(CheckMayChange(*before, *after, key));
    const RecordPtr record = after->Find(key);
    if (key.starts_with(model::kChannelPrefix)) {
      if (record) RETURN_IF_ERROR(CheckChannel(*after, *record));
      continue;
    }
    stack_changed = true;
    part_removed |= !record;
    if (key == model::kHeaderKey) RETURN_IF_ERROR(CheckNameIsFree(snapshot, *after));
    if (record) RETURN_IF_ERROR(CheckReferences(snapshot, *after, *record));
  }
  if (stack_changed) RETURN_IF_ERROR(CheckStack(*after));
  return part_removed ? CheckDependents(snapshot, *after) : absl::OkStatus();
}

}  // namespace pegbar::edit
