#include "server/model/usage.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "server/model/error.h"

namespace pegbar::model {
namespace {

void Locate(const DataBlock& block, const Record& record, v1::User& user) {
  const records::Record& value = record.value;
  if (value.has_slot()) user.set_slot(record.slot().id());
  if (value.has_version()) user.set_version(record.version().number());
  if (value.has_strip()) {
    user.set_strip(record.strip().id());
    user.set_layer(record.strip().layer());
  }
  if (value.has_channel()) {
    user.set_slot(record.channel().slot());
    user.set_strip(record.channel().strip());
    user.set_layer(block.LayerOf(record.key));
    user.set_path(record.channel().path());
  }
  if (const RecordPtr slot = block.Find(SlotKey(user.slot())))
    user.set_slot_label(slot->slot().label());
  if (const RecordPtr layer = block.Find(LayerKey(user.layer())))
    user.set_layer_name(layer->layer().name());
  if (const RecordPtr strip = block.Find(StripKey(user.strip())))
    user.set_strip_name(strip->strip().name());
  user.set_description(Describe(block, record.key));
  if (!user.strip_name().empty() && value.has_strip() && !user.layer().empty()) {
    user.set_description(
        Text("strip ", Quoted(user.strip_name()), " in ", Describe(block, LayerKey(user.layer()))));
  }
}

}  // namespace

absl::StatusOr<std::vector<Use>> UsesOf(const Snapshot& snapshot, const Id& target, size_t limit) {
  std::vector<Use> uses;
  for (const std::string& prefix : {ReferrersPrefix(target), KeepersPrefix(target)}) {
    ASSIGN_OR_RETURN(const std::vector<std::string> entries, snapshot.ScanIndex(prefix, "", limit));
    for (const std::string& entry : entries) uses.push_back(ParseUseEntry(entry));
  }
  return uses;
}

absl::StatusOr<std::vector<NestedUse>> NearestUsesOf(const Snapshot& snapshot, const Id& target,
                                                     bool transitive, size_t limit) {
  std::vector<NestedUse> found;
  absl::flat_hash_set<Id> seen = {target};
  std::vector<std::pair<Id, int>> targets = {{target, 1}};
  for (size_t i = 0; i < targets.size() && found.size() < limit; ++i) {
    const int depth = targets[i].second;
    ASSIGN_OR_RETURN(std::vector<Use> uses, UsesOf(snapshot, targets[i].first, limit));
    for (Use& use : uses) {
      if (transitive && seen.insert(use.user).second) targets.emplace_back(use.user, depth + 1);
      found.push_back({std::move(use), depth});
    }
  }
  found.resize(std::min(found.size(), limit));
  return found;
}

v1::User ToMessage(const DataBlock& user, const Record& record, const HeldReference& held) {
  v1::User message;
  *message.mutable_data_block() = NameOf(user);
  message.set_kind(held.kind);
  *message.mutable_reference() = *held.reference;
  Locate(user, record, message);
  return message;
}

absl::StatusOr<v1::User> ToMessage(const Snapshot& snapshot, const Use& use) {
  ASSIGN_OR_RETURN(const BlockPtr user, snapshot.Block(use.user));
  const RecordPtr record = user ? user->Find(use.record) : nullptr;
  if (!record) {
    return Error(v1::ERROR_REASON_DAMAGED,
                 "the index names a user that is not there; run `pegbard check`");
  }
  for (const HeldReference& held : ReferencesOf(record->value)) {
    if (held.reference->data_block() == use.target) return ToMessage(*user, *record, held);
  }
  v1::Reference beneath;
  beneath.set_data_block(use.target);
  const bool version = record->value.has_version();
  v1::User message = ToMessage(
      *user, *record,
      {.reference = &beneath, .kind = version ? v1::USE_KIND_VERSION : v1::USE_KIND_BENEATH_PIN});
  if (!version) message.set_description(Text("what ", message.description(), " has pinned"));
  if (user->is_entry()) {
    const v1::DataBlockName& away = user->header().trashed().item().data_block();
    *message.mutable_data_block() = away;
    message.set_description(Text("the detached ", TypeName(away.type()), " ", Quoted(away.name())));
  }
  return message;
}

absl::StatusOr<std::vector<v1::DataBlockName>> OrphansAmong(
    const Snapshot& snapshot, std::vector<v1::DataBlockName> candidates) {
  absl::flat_hash_set<Id> unreached;
  for (const v1::DataBlockName& candidate : candidates) unreached.insert(candidate.id());
  std::vector<Id> reached;
  // A user counts, whether or not the caller may know of it.
  const Snapshot whole = snapshot.Unveiled();
  ASSIGN_OR_RETURN(const auto roots, whole.ScanIndex(kRootsPrefix, "", kAllEntries));
  reached.reserve(roots.size());
  for (const std::string& entry : roots) reached.push_back(BlockOfIndexEntry(entry));
  absl::flat_hash_map<Id, std::vector<Id>> targets;
  ASSIGN_OR_RETURN(std::vector<Use> uses, UsesOf(whole, {}));
  for (Use& use : uses) {
    if (!unreached.contains(use.target)) continue;
    (unreached.contains(use.user) ? targets[use.user] : reached).push_back(std::move(use.target));
  }
  while (!reached.empty()) {
    const Id next = std::move(reached.back());
    reached.pop_back();
    if (unreached.erase(next) > 0) std::ranges::move(targets[next], std::back_inserter(reached));
  }
  std::erase_if(candidates,
                [&](const v1::DataBlockName& block) { return !unreached.contains(block.id()); });
  return candidates;
}

}  // namespace pegbar::model
