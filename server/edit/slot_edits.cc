#include <algorithm>

#include "server/edit/apply.h"
#include "server/edit/fields.h"
#include "server/model/error.h"
#include "server/model/lookup.h"

namespace pegbar::edit {
namespace {

using model::BlockPtr;
using model::Id;
using model::RecordPtr;

absl::Status Normalize(const Transaction& transaction, const model::DataBlock& animation,
                       v1::Slot& slot) {
  if (!slot.has_is_shared()) slot.set_is_shared(true);
  if (!slot.parent().empty()) {
    // A later edit may make the slot with that id.
    const absl::StatusOr<RecordPtr> parent = model::FindSlot(animation, slot.parent());
    const std::optional<Id> id =
        parent.ok() ? (*parent)->slot().id() : model::ParseId(slot.parent());
    if (!id) return parent.status();
    slot.set_parent(*id);
  }
  if (slot.has_rig()) {
    RETURN_IF_ERROR(
        ResolveReference(transaction.snapshot(), v1::DATA_BLOCK_TYPE_RIG, *slot.mutable_rig())
            .status());
  }
  if (!slot.has_skeleton()) return absl::OkStatus();
  return ResolveReference(transaction.snapshot(), v1::DATA_BLOCK_TYPE_SKELETON,
                          *slot.mutable_skeleton())
      .status();
}

}  // namespace

Result Apply(Transaction& transaction, const v1::CreateSlot& edit) {
  ASSIGN_OR_RETURN(const BlockPtr animation,
                   model::FindAnimation(transaction.snapshot(), edit.animation()));
  records::Record record;
  v1::Slot& slot = *record.mutable_slot()->mutable_settings();
  slot = edit.slot();
  ASSIGN_OR_RETURN(const Id id, ChooseId(slot.id()));
  slot.set_id(id);
  if (slot.label().empty()) slot.set_label("Slot");
  if (slot.type() == v1::DATA_BLOCK_TYPE_UNSPECIFIED) slot.set_type(v1::DATA_BLOCK_TYPE_OBJECT);
  slot.clear_users();
  slot.clear_user_count();
  RETURN_IF_ERROR(Normalize(transaction, *animation, slot));
  double rank = 0;
  for (const RecordPtr& other : animation->Scan(model::kSlotPrefix)) {
    rank = std::max(rank, other->value.slot().rank() + 1);
  }
  record.mutable_slot()->set_rank(rank);
  RETURN_IF_ERROR(AddRecord(transaction, animation->id(), model::SlotKey(id), std::move(record)));
  return Created(id);
}

Result Apply(Transaction& transaction, const v1::UpdateSlot& edit) {
  RETURN_IF_ERROR(
      CheckMask(edit.update_mask(), {"label", "skeleton", "is_shared", "parent", "rig"}));
  ASSIGN_OR_RETURN(const BlockPtr animation,
                   model::FindAnimation(transaction.snapshot(), edit.animation()));
  ASSIGN_OR_RETURN(const RecordPtr old, model::FindSlot(*animation, edit.slot()));
  records::Record record = old->value;
  v1::Slot& slot = *record.mutable_slot()->mutable_settings();
  for (const std::string& path : edit.update_mask().paths()) {
    CopyField(edit.values(), path, slot);
    transaction.footprint().AddField(animation->id(), old->key, "slot.settings." + path);
  }
  RETURN_IF_ERROR(Normalize(transaction, *animation, slot));
  RETURN_IF_ERROR(transaction.Put(animation->id(), std::move(record)));
  return v1::EditResult();
}

Result Apply(Transaction& transaction, const v1::DeleteSlot& edit) {
  ASSIGN_OR_RETURN(const BlockPtr animation,
                   model::FindAnimation(transaction.snapshot(), edit.animation()));
  ASSIGN_OR_RETURN(const RecordPtr slot, model::FindSlot(*animation, edit.slot()));
  RETURN_IF_ERROR(RemoveWithChannels(transaction, *animation, slot->key));
  return v1::EditResult();
}

}  // namespace pegbar::edit
