#include "server/edit/consistency.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "server/model/error.h"
#include "server/model/index.h"
#include "server/model/lookup.h"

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
  for (const auto& user : users) names.push_back(names.size() < kNamed ? Describe(*user) : "more");
  return Error(v1::ERROR_REASON_IN_USE, Describe(deleted), " is in use by ",
               absl::StrJoin(names, ", "), "; change or delete them first");
}

absl::Status CheckChannel(const DataBlock& block, const Record& record) {
  const v1::Channel& channel = record.channel();
  if (!block.Find(model::StripKey(channel.strip())) ||
      !block.Find(model::SlotKey(channel.slot()))) {
    return Error(v1::ERROR_REASON_CONFLICT, "channel ", Quoted(channel.path()), " of ",
                 Describe(block), " would be left without its layer or slot");
  }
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

absl::Status CheckStack(const DataBlock& block) {
  absl::flat_hash_set<std::string_view> taken;
  for (const RecordPtr& slot : block.Scan(model::kSlotPrefix)) {
    if (taken.insert(slot->slot().label()).second) continue;
    return Error(v1::ERROR_REASON_ALREADY_EXISTS, Describe(block, slot->key),
                 " already exists; choose another label");
  }
  taken.clear();
  for (const RecordPtr& layer : block.Scan(model::kLayerPrefix)) {
    if (taken.insert(layer->layer().name()).second) continue;
    return Error(v1::ERROR_REASON_ALREADY_EXISTS, Describe(block, layer->key),
                 " already exists; choose another name");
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
  bool stack_changed = false;
  bool part_removed = false;
  for (const std::string_view key : changed) {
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
