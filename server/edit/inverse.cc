#include "server/edit/inverse.h"

#include "server/edit/channel_editor.h"
#include "server/edit/fields.h"
#include "server/model/error.h"

namespace pegbar::edit {
namespace {

using model::RecordPtr;
using model::Snapshot;
using records::Touch;

absl::StatusOr<RecordPtr> RecordIn(const Snapshot& snapshot, const Touch& touch) {
  ASSIGN_OR_RETURN(const model::BlockPtr block, snapshot.Block(touch.data_block()));
  return block ? block->Find(touch.record()) : nullptr;
}

bool Same(const RecordPtr& a, const RecordPtr& b) {
  return a && b ? a->digest == b->digest : a == b;
}

absl::Status RestoreKeys(Transaction& transaction, const Touch& touch, const Snapshot& before,
                         const RecordPtr& old, const RecordPtr& current) {
  if (!old && !current) return absl::OkStatus();
  if (old && current &&
      (old->channel().kind() != current->channel().kind() ||
       old->channel().width() != current->channel().width())) {
    return model::Error(v1::ERROR_REASON_CONFLICT, "channel ", model::Quoted(old->channel().path()),
                        " has since been keyed as another kind of channel");
  }
  model::Record start = current ? *current : *old;
  if (!current) start.value.mutable_channel()->clear_keys();
  ChannelEditor editor(transaction, touch.data_block(), start);
  const model::KeyTree old_tree(before, old ? old->keys() : records::KeyNode(),
                                start.channel().width());
  for (const v1::FrameRange& range : touch.frames()) {
    ASSIGN_OR_RETURN(const model::KeySpan old_span, old_tree.Find(range.start(), range.end()));
    ASSIGN_OR_RETURN(const model::KeyRun keys, old_tree.Read(old_span));
    ASSIGN_OR_RETURN(const model::KeySpan span, editor.tree().Find(range.start(), range.end()));
    RETURN_IF_ERROR(editor.Replace(span, keys));
  }
  for (const std::string& field : touch.fields()) {
    if (old) RETURN_IF_ERROR(editor.SetField(old->channel(), field.substr(field.rfind('.') + 1)));
  }
  return editor.Save();
}

absl::Status Restore(Transaction& transaction, const Touch& touch, const Snapshot& before,
                     const Snapshot& after) {
  const model::Id& block = touch.data_block();
  if (IsWhole(touch) && touch.record() == model::kHeaderKey) {
    ASSIGN_OR_RETURN(const model::BlockPtr old, before.Block(block));
    return transaction.Reset(block, old);
  }
  ASSIGN_OR_RETURN(const RecordPtr old, RecordIn(before, touch));
  ASSIGN_OR_RETURN(const RecordPtr written, RecordIn(after, touch));
  ASSIGN_OR_RETURN(const RecordPtr current, RecordIn(transaction.snapshot(), touch));
  if (IsWhole(touch) || Same(current, written)) {
    return old ? transaction.Put(block, old) : transaction.Remove(block, touch.record());
  }
  if (touch.record().starts_with(model::kChannelPrefix)) {
    return RestoreKeys(transaction, touch, before, old, current);
  }
  if (!old || !current) {
    return model::Error(v1::ERROR_REASON_CONFLICT, "what it changed no longer exists");
  }
  records::Record merged = current->value;
  for (const std::string& field : touch.fields()) CopyField(old->value, field, merged);
  return transaction.Put(block, std::move(merged));
}

}  // namespace

absl::Status ApplyInverse(Transaction& transaction, const Footprint& footprint,
                          const Snapshot& before, const Snapshot& after) {
  for (const Touch& touch : footprint) {
    transaction.footprint().Add(touch);
    RETURN_IF_ERROR(Restore(transaction, touch, before, after));
  }
  return absl::OkStatus();
}

}  // namespace pegbar::edit
