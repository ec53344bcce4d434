#include "server/edit/inverse.h"

#include "server/edit/apply.h"
#include "server/edit/channel_editor.h"
#include "server/edit/fields.h"
#include "server/model/error.h"
#include "server/model/index.h"
#include "server/model/libraries.h"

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
                         const RecordPtr& old, const RecordPtr& written, const RecordPtr& current) {
  if (!old && !current) return absl::OkStatus();
  if (old && current &&
      (old->channel().kind() != current->channel().kind() ||
       old->channel().width() != current->channel().width() ||
       old->channel().id_type() != current->channel().id_type())) {
    return model::Error(v1::ERROR_REASON_CONFLICT, "channel ", model::Quoted(old->channel().path()),
                        " has since been keyed as another kind of channel");
  }
  model::Record start = current ? *current : *old;
  if (!current) {
    start.value.mutable_channel()->clear_keys();
    start.value.mutable_channel()->clear_choices();
  }
  ChannelEditor editor(transaction, touch.data_block(), start);
  const model::KeyTree old_tree(before, old ? old->keys() : records::KeyNode(),
                                start.channel().width());
  for (const v1::FrameRange& range : touch.frames()) {
    ASSIGN_OR_RETURN(const model::KeySpan old_span, old_tree.Find(range.start(), range.end()));
    ASSIGN_OR_RETURN(model::KeyRun keys, old_tree.Read(old_span));
    if (model::HasNames(start.channel().kind())) {
      for (curve::Key& key : keys.curve(0)) key.value = editor.ValueFor(old->NameOf(key.value));
    }
    ASSIGN_OR_RETURN(const model::KeySpan span, editor.tree().Find(range.start(), range.end()));
    RETURN_IF_ERROR(editor.Replace(span, keys));
  }
  for (const std::string& field : touch.fields()) {
    if (old) RETURN_IF_ERROR(editor.SetField(old->channel(), field.substr(field.rfind('.') + 1)));
  }
  if (editor.tree().size() == 0 && current && written &&
      model::Serialize(current->channel()) != model::Serialize(written->channel())) {
    return model::Error(v1::ERROR_REASON_CONFLICT, "channel ",
                        model::Quoted(current->channel().path()),
                        " would be deleted, and its settings have been changed since");
  }
  return editor.Save();
}

absl::Status Restore(Transaction& transaction, const Touch& touch, const Snapshot& before,
                     const Snapshot& after) {
  const model::Id& block = touch.data_block();
  if (IsWhole(touch) && touch.record() == model::kHeaderKey) {
    ASSIGN_OR_RETURN(const model::BlockPtr old, before.Block(block));
    // If it was gone while something kept it, it may be so again.
    ASSIGN_OR_RETURN(const auto keepers, before.ScanIndex(model::KeepersPrefix(block), "", 1));
    if (!keepers.empty()) transaction.Release(block);
    return transaction.Reset(block, old);
  }
  ASSIGN_OR_RETURN(const RecordPtr old, RecordIn(before, touch));
  ASSIGN_OR_RETURN(const RecordPtr written, RecordIn(after, touch));
  ASSIGN_OR_RETURN(const RecordPtr current, RecordIn(transaction.snapshot(), touch));
  if (IsWhole(touch) || Same(current, written)) {
    return old ? transaction.Put(block, old) : transaction.Remove(block, touch.record());
  }
  if (touch.record().starts_with(model::kChannelPrefix)) {
    return RestoreKeys(transaction, touch, before, old, written, current);
  }
  if (!old || !current) {
    return model::Error(v1::ERROR_REASON_CONFLICT, "what it changed no longer exists");
  }
  records::Record merged = current->value;
  for (const std::string& field : touch.fields()) CopyField(old->value, field, merged);
  return transaction.Put(block, std::move(merged));
}

absl::StatusOr<bool> CreatedSkeleton(const Touch& touch, const Snapshot& before,
                                     const Snapshot& after) {
  if (!IsWhole(touch) || touch.record() != model::kHeaderKey) return false;
  ASSIGN_OR_RETURN(const RecordPtr old, RecordIn(before, touch));
  ASSIGN_OR_RETURN(const RecordPtr written, RecordIn(after, touch));
  if (old || !written || !written->value.header().settings().has_skeleton()) return false;
  ASSIGN_OR_RETURN(const model::BlockPtr restored_from,
                   before.Block(model::TrashId(touch.data_block())));
  return !restored_from && !written->value.header().settings().placeholder();
}

}  // namespace

absl::Status ApplyInverse(Transaction& transaction, const Footprint& footprint,
                          const Snapshot& before, const Snapshot& after) {
  const auto restore = [&](const Touch& touch) {
    transaction.footprint().Add(touch);
    return Restore(transaction, touch, before, after);
  };
  std::vector<const Touch*> skeletons;
  for (const Touch& touch : footprint) {
    ASSIGN_OR_RETURN(const bool created_skeleton, CreatedSkeleton(touch, before, after));
    if (created_skeleton) skeletons.push_back(&touch);
    if (!created_skeleton) RETURN_IF_ERROR(restore(touch));
  }
  for (const Touch& touch : footprint) {
    ASSIGN_OR_RETURN(const RecordPtr strip, RecordIn(after, touch));
    if (strip && strip->value.has_strip())
      RETURN_IF_ERROR(EnsureStrip(transaction, touch.data_block(), strip->Holder()));
  }
  // Imports share skeletons unasked, so a later one must not stand in the way of this undo.
  for (const Touch* touch : skeletons) {
    ASSIGN_OR_RETURN(const std::vector<std::string> users,
                     transaction.snapshot().Unveiled().ScanIndex(
                         model::ReferrersPrefix(touch->data_block()), "", 1));
    if (users.empty() || std::ssize(skeletons) == footprint.size())
      RETURN_IF_ERROR(restore(*touch));
  }
  return absl::OkStatus();
}

}  // namespace pegbar::edit
