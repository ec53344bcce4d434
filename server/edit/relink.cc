#include "server/edit/relink.h"

#include <algorithm>
#include <set>

#include "absl/container/flat_hash_set.h"
#include "server/edit/apply.h"
#include "server/edit/blocks.h"
#include "server/edit/fields.h"
#include "server/model/error.h"
#include "server/model/libraries.h"
#include "server/model/lookup.h"

namespace pegbar::edit {
namespace {

using model::BlockPtr;
using model::DataBlock;
using model::Id;
using model::RecordPtr;
using model::Snapshot;

// The fields of a record in which references were replaced.
using Fields = std::set<std::string>;

// The id of the slot of `to` that stands for one of `from`, or empty.
absl::StatusOr<Id> Counterpart(const Snapshot& snapshot, const v1::Reference& from, const Id& slot,
                               const v1::Reference& to) {
  ASSIGN_OR_RETURN(const model::Referent now, model::Follow(snapshot, to));
  if (now.block->Find(model::SlotKey(slot))) return slot;
  ASSIGN_OR_RETURN(const model::Referent was, model::Follow(snapshot, from));
  const RecordPtr old = was.block->Find(model::SlotKey(slot));
  const RecordPtr match = old ? model::MatchingSlot(*was.block, old->slot(), *now.block) : nullptr;
  return match ? match->slot().id() : Id();
}

// Makes an override stand alone, with all that it took from its source.
absl::Status Materialize(Transaction& transaction, const BlockPtr& block) {
  ASSIGN_OR_RETURN(const model::Referent resolved,
                   model::ResolveOverride({transaction.snapshot(), block}));
  v1::DataBlock values = resolved.block->settings();
  values.clear_overrides();
  std::vector<std::string> paths = {"properties", "assignment"};
  const auto* data = v1::DataBlock::descriptor()->FindFieldByNumber(values.data_case());
  for (int i = 0; i < data->message_type()->field_count(); ++i) {
    paths.push_back(model::Text(data->name(), ".", data->message_type()->field(i)->name()));
  }
  paths.emplace_back("overrides");
  for (const std::string& path : paths)
    RETURN_IF_ERROR(WriteSetting(transaction, values.id(), values, path));
  return absl::OkStatus();
}

absl::Status WriteHeader(Transaction& transaction, const DataBlock& user, v1::DataBlock values,
                         Fields fields) {
  const auto is_gone = [](const v1::Reference& reference) {
    return reference.data_block().empty();
  };
  v1::UpdateDataBlock update;
  update.set_data_block(user.id());
  if (fields.contains("assignment") && !is_gone(values.assignment().animation())) {
    const v1::Assignment& old = user.settings().assignment();
    ASSIGN_OR_RETURN(*values.mutable_assignment()->mutable_slot(),
                     Counterpart(transaction.snapshot(), old.animation(), old.slot(),
                                 values.assignment().animation()));
  }
  if (is_gone(values.assignment().animation())) values.clear_assignment();
  if (values.has_object()) {
    v1::Object& object = *values.mutable_object();
    if (is_gone(object.skeleton())) object.clear_skeleton();
    if (is_gone(object.data())) object.clear_data();
    if (is_gone(object.active_material())) object.clear_active_material();
    if (is_gone(object.rig())) object.clear_rig();
    if (fields.contains("object.parent") && is_gone(object.parent())) {
      object.clear_parent();
      object.clear_parent_joint();
      fields.insert("object.parent_joint");
    }
  }
  const auto drop_gone = [&](auto& list) {
    list.erase(std::remove_if(list.begin(), list.end(), is_gone), list.end());
  };
  if (values.has_collection()) {
    drop_gone(*values.mutable_collection()->mutable_objects());
    drop_gone(*values.mutable_collection()->mutable_children());
    if (is_gone(values.collection().rig())) values.mutable_collection()->clear_rig();
  }
  if (values.has_scene()) {
    drop_gone(*values.mutable_scene()->mutable_collections());
    if (is_gone(values.scene().camera())) values.mutable_scene()->clear_camera();
    if (is_gone(values.scene().rig())) values.mutable_scene()->clear_rig();
  }
  *update.mutable_values() = std::move(values);
  for (const std::string& field : fields) update.mutable_update_mask()->add_paths(field);
  return Apply(transaction, update).status();
}

absl::Status WriteSlot(Transaction& transaction, const Id& user, v1::Slot values,
                       const Fields& fields) {
  v1::UpdateSlot update;
  update.set_animation(user);
  update.set_slot(values.id());
  if (values.skeleton().data_block().empty()) values.clear_skeleton();
  if (values.rig().data_block().empty()) values.clear_rig();
  *update.mutable_values() = std::move(values);
  for (const std::string& field : fields) update.mutable_update_mask()->add_paths(field);
  return Apply(transaction, update).status();
}

absl::Status WriteStrip(Transaction& transaction, const Id& user, const v1::Strip& old,
                        v1::Strip values, Fields fields) {
  v1::AnimationStrip& instance = *values.mutable_animation();
  if (instance.source().data_block().empty()) {
    v1::DeleteStrip removal;
    removal.set_animation(user);
    removal.set_strip(old.id());
    return Apply(transaction, removal).status();
  }
  if (fields.contains("animation.reference_pose") &&
      instance.reference_pose().animation().data_block().empty()) {
    instance.clear_reference_pose();
  }
  if (fields.contains("animation.source")) {
    instance.clear_slots();
    for (v1::SlotMapping pair : old.animation().slots()) {
      ASSIGN_OR_RETURN(*pair.mutable_source_slot(),
                       Counterpart(transaction.snapshot(), old.animation().source(),
                                   Id(pair.source_slot()), instance.source()));
      if (!pair.source_slot().empty()) *instance.add_slots() = pair;
    }
    fields.insert("animation.slots");
  }
  v1::UpdateStrip update;
  update.set_animation(user);
  update.set_strip(old.id());
  *update.mutable_values() = std::move(values);
  for (const std::string& field : fields) update.mutable_update_mask()->add_paths(field);
  return Apply(transaction, update).status();
}

// Keys hold positions among the choices, so they stay as they are.
absl::Status WriteChooser(Transaction& transaction, const Id& user, const std::string& key,
                          records::Record record) {
  DropEmptyReferences(*record.mutable_channel());
  transaction.footprint().AddWhole(user, key);
  return transaction.Put(user, std::move(record));
}

// Says whether anything changed.
absl::StatusOr<bool> RelinkRecord(Transaction& transaction, const Id& id, const std::string& key,
                                  Decide decide) {
  ASSIGN_OR_RETURN(const BlockPtr user, transaction.snapshot().Block(id));
  const RecordPtr old = user->Find(key);
  if (!old) return false;
  records::Record record = old->value;
  Fields fields;
  for (const model::MutableReference& each : model::MutableReferencesOf(record)) {
    ASSIGN_OR_RETURN(Replacement to, decide(*user, *old, each.held));
    if (!to) continue;
    if (each.held.kind == v1::USE_KIND_OVERRIDE && to->data_block().empty()) {
      RETURN_IF_ERROR(Materialize(transaction, user));
      RETURN_IF_ERROR(RelinkRecord(transaction, id, key, decide).status());
      return true;
    }
    if (each.held.kind == v1::USE_KIND_CHOSEN) to->clear_when();
    if (model::Serialize(*to) == model::Serialize(*each.reference)) continue;
    *each.reference = *std::move(to);
    fields.emplace(each.held.field);
  }
  if (fields.empty()) return false;
  absl::Status status;
  if (record.has_header()) {
    status = WriteHeader(transaction, *user, record.header().settings(), std::move(fields));
  } else if (record.has_slot()) {
    status = WriteSlot(transaction, id, record.slot().settings(), fields);
  } else if (record.has_strip()) {
    status =
        WriteStrip(transaction, id, old->strip(), record.strip().settings(), std::move(fields));
  } else {
    status = WriteChooser(transaction, id, key, std::move(record));
  }
  if (!status.ok()) return model::WithContext(status, model::Describe(*user, key));
  return true;
}

}  // namespace

void DropEmptyReferences(records::Channel& chooser) {
  for (records::Choice& choice : *chooser.mutable_choices()) {
    if (choice.has_reference() && choice.reference().data_block().empty()) choice.clear_reference();
  }
}

absl::StatusOr<std::vector<model::Use>> Narrow(const Snapshot& snapshot,
                                               std::vector<model::Use> uses,
                                               const v1::UserScope& scope) {
  if (scope.all_libraries()) return uses;
  // Beyond this many, listing the library costs less than loading each user.
  constexpr size_t kFewUses = 64;
  absl::flat_hash_set<Id> inside;
  if (scope.has_data_block()) {
    ASSIGN_OR_RETURN(const BlockPtr user, FindSubject(snapshot, scope.data_block()));
    inside.insert(user->id());
  } else if (uses.size() > kFewUses) {
    ASSIGN_OR_RETURN(const auto members, model::ListBlocks(snapshot, snapshot.library()));
    for (const v1::DataBlockName& member : members) inside.insert(member.id());
  } else {
    for (const model::Use& use : uses) {
      ASSIGN_OR_RETURN(const BlockPtr user, snapshot.Block(use.user));
      if (user->library() == snapshot.library()) inside.insert(use.user);
    }
  }
  std::erase_if(uses, [&](const model::Use& use) { return !inside.contains(use.user); });
  return uses;
}

absl::StatusOr<std::vector<Id>> Relink(Transaction& transaction, std::vector<model::Use> uses,
                                       const v1::UserScope& scope, Decide decide) {
  ASSIGN_OR_RETURN(uses, Narrow(transaction.snapshot(), std::move(uses), scope));
  std::erase_if(
      uses, [](const model::Use& use) { return use.record.starts_with(model::kVersionPrefix); });
  std::ranges::stable_partition(
      uses, [](const model::Use& use) { return !use.record.starts_with(model::kSlotPrefix); });
  std::set<Id> changed;
  for (const model::Use& use : uses) {
    ASSIGN_OR_RETURN(const bool differs, RelinkRecord(transaction, use.user, use.record, decide));
    if (!differs) continue;
    changed.insert(use.user);
    RETURN_IF_ERROR(CheckBlockCount(changed.size()));
    if (scope.all_libraries()) transaction.Unlock(use.user);
  }
  return std::vector(changed.begin(), changed.end());
}

absl::StatusOr<std::vector<Id>> Redirect(Transaction& transaction, std::vector<model::Use> uses,
                                         const v1::UserScope& scope, const v1::Reference& to) {
  const Id target = uses.empty() ? Id() : uses.front().target;
  return Relink(transaction, std::move(uses), scope,
                [&](const DataBlock&, const model::Record&, const model::HeldReference& held) {
                  return held.reference->data_block() == target ? Replacement(to) : std::nullopt;
                });
}

absl::StatusOr<v1::Reference> ResolveReplacement(const Snapshot& snapshot, const DataBlock& old,
                                                 v1::Reference to) {
  ASSIGN_OR_RETURN(const BlockPtr replacement, ResolveReference(snapshot, old.type(), to));
  // A link to a placeholder can still be unpinned.
  if (replacement->id() != old.id() || !model::FollowsHead(to))
    RETURN_IF_ERROR(CheckPresent(*replacement));
  return to;
}

}  // namespace pegbar::edit
