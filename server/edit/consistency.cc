#include "server/edit/consistency.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "server/edit/blocks.h"
#include "server/edit/library_rules.h"
#include "server/model/error.h"
#include "server/model/index.h"
#include "server/model/instancing.h"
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

absl::Status CheckSharing(const Snapshot& snapshot, const DataBlock& animation,
                          const Record& slot) {
  if (slot.slot().is_shared()) return absl::OkStatus();
  ASSIGN_OR_RETURN(std::vector<model::BlockPtr> players,
                   model::PlayersOf(snapshot, animation.id()));
  std::erase_if(players, [&](const auto& p) {
    return p->settings().assignment().slot() != slot.slot().id();
  });
  if (players.size() < 2) return absl::OkStatus();
  return Error(v1::ERROR_REASON_IN_USE, Describe(animation, slot.key), " is not shared, and both ",
               Describe(*players[0]), " and ", Describe(*players[1]), " would play it");
}

absl::Status CheckAssignment(const Snapshot& snapshot, const DataBlock& block) {
  if (!block.settings().has_assignment()) return absl::OkStatus();
  const v1::Assignment& assignment = block.settings().assignment();
  ASSIGN_OR_RETURN(const model::Referent played, model::Follow(snapshot, assignment.animation()));
  if (played.block->is_placeholder()) return absl::OkStatus();
  const RecordPtr slot = played.block->Find(model::SlotKey(assignment.slot()));
  if (!slot) {
    return Error(v1::ERROR_REASON_IN_USE, Describe(block), " plays a slot of ",
                 Describe(*played.block), " that would not exist; assign it another first");
  }
  if (slot->slot().type() != block.type()) {
    return model::InvalidValue(Describe(block), " cannot play ", Describe(*played.block, slot->key),
                               ", which is for the type ", model::TypeName(slot->slot().type()));
  }
  if (!model::FollowsHead(assignment.animation())) return absl::OkStatus();
  return CheckSharing(snapshot, *played.block, *slot);
}

absl::Status CheckKeyedChoice(const DataBlock& block, const model::Id& layer) {
  const RecordPtr keys = block.OwnChannel(layer, model::kChoicePath);
  if (!keys) return absl::OkStatus();
  for (const records::Choice& choice : keys->value.channel().choices()) {
    const RecordPtr child = block.Find(model::LayerKey(choice.name()));
    if (choice.key_count() == 0 || (child && child->Holder() == layer)) continue;
    return Error(v1::ERROR_REASON_IN_USE, Describe(block, keys->key),
                 " chooses a layer that would not be its child; change or delete those keys first");
  }
  return absl::OkStatus();
}

absl::Status CheckChannel(const DataBlock& block, const Record& record) {
  const v1::Channel& channel = record.channel();
  const bool own = channel.slot().empty();
  if (!block.Find(channel.strip().empty() ? model::LayerKey(channel.layer())
                                          : model::StripKey(channel.strip())) ||
      (!own && !block.Find(model::SlotKey(channel.slot())))) {
    return Error(v1::ERROR_REASON_CONFLICT, "channel ", Quoted(channel.path()), " of ",
                 Describe(block), " would be left without its layer, strip or slot");
  }
  if (own) return CheckKeyedChoice(block, channel.layer());
  const std::span<const RecordPtr> siblings =
      block.Scan(model::ChannelPrefix(channel.strip(), channel.slot(), record.path.property));
  const v1::Channel& first = siblings.front()->channel();
  if (siblings.size() > 1 && first.kind() != v1::CHANNEL_KIND_FCURVE) {
    return Error(v1::ERROR_REASON_CONFLICT, Describe(block, siblings.front()->key),
                 " would be keyed as two kinds of channel, or both whole and by component");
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
    if (name_of(*record).empty() || taken.insert(name_of(*record)).second) continue;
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

absl::Status CheckSlotParents(const DataBlock& block, const Record& record) {
  const v1::Slot* slot = &record.slot();
  absl::flat_hash_set<const Record*> seen;
  for (int depth = 0; !slot->parent().empty(); ++depth) {
    const RecordPtr parent = block.Find(model::SlotKey(slot->parent()));
    if (!parent) {
      return Error(v1::ERROR_REASON_IN_USE, Describe(block, model::SlotKey(slot->id())),
                   " has a parent that would not exist; change it first");
    }
    if (!seen.insert(parent.get()).second)
      return model::InvalidValue(Describe(block, parent->key), " would be its own parent");
    if (depth == model::kMaxParentDepth) {
      return model::LimitExceeded(Describe(block, record.key), " would have more than ",
                                  model::kMaxParentDepth, " parents");
    }
    slot = &parent->slot();
  }
  return absl::OkStatus();
}

absl::Status CheckLayer(const DataBlock& block, const Record& record) {
  const v1::Layer& layer = record.layer();
  RETURN_IF_ERROR(model::CheckNesting(block, layer.id()));
  RETURN_IF_ERROR(CheckKeyedChoice(block, layer.id()));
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

absl::Status CheckStrip(const DataBlock& block, const Record& record) {
  const v1::Strip& strip = record.strip();
  if (!strip.layer().empty() && !block.Find(model::LayerKey(strip.layer()))) {
    return Error(v1::ERROR_REASON_CONFLICT, "a strip of ", Describe(block),
                 " would be left without its layer");
  }
  if (block.Find(model::LayerKey(strip.id()))) {
    return Error(v1::ERROR_REASON_ALREADY_EXISTS, Describe(block, record.key),
                 " would have the id of a layer");
  }
  if (strip.has_reference() && !block.Find(model::StripKey(strip.reference().strip()))) {
    return Error(v1::ERROR_REASON_IN_USE, Describe(block, record.key),
                 " instances a strip that would not exist; change or delete it first");
  }
  const auto exists = [&](const model::Id& slot) {
    return block.Find(model::SlotKey(slot)) != nullptr;
  };
  for (const v1::SlotMapping& pair :
       strip.has_reference() ? strip.reference().slots() : strip.animation().slots()) {
    if (exists(pair.slot()) && (strip.has_animation() || exists(pair.source_slot()))) continue;
    return Error(v1::ERROR_REASON_IN_USE, Describe(block, record.key),
                 " names a slot that would not exist; change it first");
  }
  return absl::OkStatus();
}

// The layer whose protection, or that of its ancestors, bars the change to a record. May be none.
model::Id Guardian(const DataBlock& before, const DataBlock& after, std::string_view key) {
  if (key.starts_with(model::kChannelPrefix)) return after.LayerOf(key);
  if (!key.starts_with(model::kLayerPrefix) && !key.starts_with(model::kStripPrefix)) return {};
  const RecordPtr old = before.Find(key);
  const RecordPtr now = after.Find(key);
  if (!old || !now) return (old ? old : now)->Holder();
  if (key.starts_with(model::kStripPrefix)) {
    return (model::CheckUnprotected(before, old->Holder()).ok() ? now : old)->Holder();
  }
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
  RETURN_IF_ERROR(CheckNamesDiffer(block, model::kStripPrefix,
                                   [](const Record& r) -> Name { return r.strip().name(); }));
  RETURN_IF_ERROR(CheckNamesDiffer(block, model::kNamedRangePrefix,
                                   [](const Record& r) -> Name { return r.named_range().name(); }));
  RETURN_IF_ERROR(CheckNamesDiffer(block, model::kVersionPrefix,
                                   [](const Record& r) -> Name { return r.version().name(); }));
  for (const RecordPtr& slot : block.Scan(model::kSlotPrefix)) {
    RETURN_IF_ERROR(CheckSlotParents(block, *slot));
  }
  for (const RecordPtr& layer : block.Scan(model::kLayerPrefix)) {
    RETURN_IF_ERROR(CheckLayer(block, *layer));
  }
  for (const RecordPtr& set : block.Scan(model::kChannelSetPrefix)) {
    RETURN_IF_ERROR(CheckSelector(block, *set, set->channel_set().channels()));
  }
  for (const RecordPtr& strip : block.Scan(model::kStripPrefix)) {
    RETURN_IF_ERROR(CheckStrip(block, *strip));
  }
  return absl::OkStatus();
}

// Refuses the loss of a slot that a strip of another Animation plays.
absl::Status CheckNotInstanced(const Snapshot& snapshot, const DataBlock& block,
                               const Record& slot) {
  ASSIGN_OR_RETURN(const auto users, model::UsersOf(snapshot, block.id(), model::kAllEntries));
  for (const model::BlockPtr& user : users) {
    for (const RecordPtr& strip : user->Scan(model::kStripPrefix)) {
      const v1::AnimationStrip& instance = strip->strip().animation();
      if (instance.source().data_block() != block.id() || !model::FollowsHead(instance.source()) ||
          std::ranges::count(instance.slots(), slot.slot().id(), &v1::SlotMapping::source_slot) ==
              0) {
        continue;
      }
      return Error(v1::ERROR_REASON_IN_USE, Describe(*user, strip->key), " plays ",
                   Describe(block, slot.key), "; change or delete it first");
    }
  }
  return absl::OkStatus();
}

// What depended on a slot or strip that is gone.
absl::Status CheckDependents(const Snapshot& snapshot, const DataBlock& block) {
  for (const RecordPtr& channel : block.Scan(model::kChannelPrefix)) {
    RETURN_IF_ERROR(CheckChannel(block, *channel));
  }
  ASSIGN_OR_RETURN(const auto players, model::PlayersOf(snapshot, block.id()));
  for (const model::BlockPtr& player : players) RETURN_IF_ERROR(CheckAssignment(snapshot, *player));
  return absl::OkStatus();
}

// What depends on which versions it has. Each has its own slots.
absl::Status CheckFollowers(const Snapshot& snapshot, const DataBlock& block) {
  RETURN_IF_ERROR(CheckVersionsSuffice(snapshot, block));
  ASSIGN_OR_RETURN(const auto pins,
                   snapshot.ScanIndex(model::Text(model::PinsPrefix(block.id()), model::kHeaderKey),
                                      "", model::kAllEntries));
  for (const std::string& entry : pins) {
    ASSIGN_OR_RETURN(const model::BlockPtr player, snapshot.Block(model::BlockOfIndexEntry(entry)));
    RETURN_IF_ERROR(CheckAssignment(snapshot, *player));
  }
  return absl::OkStatus();
}

absl::Status CheckHeader(const Snapshot& snapshot, const DataBlock& block) {
  RETURN_IF_ERROR(CheckPlace(snapshot, block));
  RETURN_IF_ERROR(CheckAssignment(snapshot, block));
  if (block.settings().has_overrides()) {
    RETURN_IF_ERROR(
        model::ResolveOverride({snapshot, std::make_shared<DataBlock>(block)}).status());
  }
  return model::CheckAncestry(snapshot, block);
}

}  // namespace

absl::Status CheckConsistency(const Snapshot& snapshot, const DataBlock* before,
                              const DataBlock* after, std::span<const std::string_view> changed) {
  if ((before && before->is_entry()) || (after && after->is_entry()))
    return CheckEntry(snapshot, before, after);
  if (!after) return absl::OkStatus();
  if (before && before->type() != after->type()) {
    return model::InvalidValue("the id of ", Describe(*before), " cannot pass to another type");
  }
  if (after->is_placeholder()) {
    return after->Scan("").size() > 1 ? CheckPresent(*after) : CheckPlace(snapshot, *after);
  }
  const bool healed = before && before->is_placeholder();
  bool stack_changed = false;
  bool part_removed = healed;
  bool versions_changed = healed;
  for (const std::string_view key : changed) {
    if (before) RETURN_IF_ERROR(CheckMayChange(*before, *after, key));
    const RecordPtr record = after->Find(key);
    if (record) RETURN_IF_ERROR(CheckReferences(snapshot, *after, *record));
    if (key.starts_with(model::kChannelPrefix)) {
      if (record) RETURN_IF_ERROR(CheckChannel(*after, *record));
      continue;
    }
    stack_changed = true;
    (key.starts_with(model::kVersionPrefix) ? versions_changed : part_removed) |=
        !record || record->value.has_version();
    if (!record && key.starts_with(model::kSlotPrefix)) {
      RETURN_IF_ERROR(CheckNotInstanced(snapshot, *before, *before->Find(key)));
    }
    if (key == model::kHeaderKey) RETURN_IF_ERROR(CheckHeader(snapshot, *after));
    if (record && record->value.has_slot())
      RETURN_IF_ERROR(CheckSharing(snapshot, *after, *record));
  }
  if (stack_changed) RETURN_IF_ERROR(CheckStack(*after));
  if (versions_changed) RETURN_IF_ERROR(CheckFollowers(snapshot, *after));
  return part_removed ? CheckDependents(snapshot, *after) : absl::OkStatus();
}

bool Reshapes(const DataBlock* before, const DataBlock* after,
              std::span<const std::string_view> changed) {
  const auto shape_of = [](const Record& r) {
    return model::Text(r.Holder(), r.strip().reference().strip(),
                       model::Serialize(r.strip().animation()));
  };
  return after && std::ranges::any_of(changed, [&](std::string_view key) {
           // Another version may become the latest.
           if (key.starts_with(model::kVersionPrefix)) return after->settings().has_animation();
           const RecordPtr now = after->Find(key);
           if (!now || !(now->value.has_layer() || now->value.has_strip())) return false;
           const RecordPtr old = before ? before->Find(key) : nullptr;
           return !old || shape_of(*old) != shape_of(*now);
         });
}

absl::Status CheckInstancing(const Snapshot& snapshot, std::vector<model::Id> animations) {
  model::InstancingCheck check;
  absl::flat_hash_set<model::Id> seen(animations.begin(), animations.end());
  for (size_t i = 0; i < animations.size(); ++i) {
    ASSIGN_OR_RETURN(const model::BlockPtr animation, snapshot.Block(animations[i]));
    RETURN_IF_ERROR(check.Run(snapshot, *animation));
    ASSIGN_OR_RETURN(const std::vector<std::string> strips,
                     snapshot.ScanIndex(
                         model::Text(model::ReferrersPrefix(animation->id()), model::kStripPrefix),
                         "", model::kAllEntries));
    for (const std::string& entry : strips) {
      const model::Id user = model::BlockOfIndexEntry(entry);
      if (seen.insert(user).second) animations.push_back(user);
    }
  }
  return absl::OkStatus();
}

}  // namespace pegbar::edit
