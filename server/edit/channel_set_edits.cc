#include "server/edit/apply.h"
#include "server/edit/fields.h"
#include "server/model/error.h"
#include "server/model/lookup.h"
#include "server/model/selection.h"

namespace pegbar::edit {
namespace {

using model::BlockPtr;
using model::RecordPtr;

absl::Status ResolveChannels(const Transaction& transaction, const model::DataBlock& animation,
                             v1::ChannelSet& set) {
  if (!set.channels().sets().empty())
    return model::InvalidValue("a channel set cannot name others");
  return model::ResolveSelector(transaction.snapshot(), animation, *set.mutable_channels());
}

}  // namespace

Result Apply(Transaction& transaction, const v1::CreateChannelSet& edit) {
  ASSIGN_OR_RETURN(const BlockPtr animation,
                   model::FindAnimation(transaction.snapshot(), edit.animation()));
  records::Record record;
  v1::ChannelSet& set = *record.mutable_channel_set()->mutable_settings();
  set = edit.channel_set();
  ASSIGN_OR_RETURN(const model::Id id, ChooseId(set.id()));
  set.set_id(id);
  RETURN_IF_ERROR(ResolveChannels(transaction, *animation, set));
  RETURN_IF_ERROR(
      AddRecord(transaction, animation->id(), model::ChannelSetKey(id), std::move(record)));
  return Created(id);
}

Result Apply(Transaction& transaction, const v1::UpdateChannelSet& edit) {
  RETURN_IF_ERROR(CheckMask(edit.update_mask(), {"name", "channels"}));
  ASSIGN_OR_RETURN(const BlockPtr animation,
                   model::FindAnimation(transaction.snapshot(), edit.animation()));
  ASSIGN_OR_RETURN(const RecordPtr old, model::FindChannelSet(*animation, edit.channel_set()));
  records::Record record = old->value;
  v1::ChannelSet& set = *record.mutable_channel_set()->mutable_settings();
  for (const std::string& path : edit.update_mask().paths()) {
    CopyField(edit.values(), path, set);
    transaction.footprint().AddField(animation->id(), old->key, "channel_set.settings." + path);
    if (path == "channels") RETURN_IF_ERROR(ResolveChannels(transaction, *animation, set));
  }
  RETURN_IF_ERROR(transaction.Put(animation->id(), std::move(record)));
  return v1::EditResult();
}

Result Apply(Transaction& transaction, const v1::DeleteChannelSet& edit) {
  ASSIGN_OR_RETURN(const BlockPtr animation,
                   model::FindAnimation(transaction.snapshot(), edit.animation()));
  ASSIGN_OR_RETURN(const RecordPtr set, model::FindChannelSet(*animation, edit.channel_set()));
  RETURN_IF_ERROR(RemoveWithChannels(transaction, *animation, set->key));
  return v1::EditResult();
}

}  // namespace pegbar::edit
