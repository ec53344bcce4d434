#include "server/edit/apply.h"

#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/model/limits.h"

namespace pegbar::edit {

Result ApplyPrimitive(Transaction& transaction, const v1::Edit& edit) {
  switch (edit.kind_case()) {
    case v1::Edit::kCreateDataBlock:
      return Apply(transaction, edit.create_data_block());
    case v1::Edit::kUpdateDataBlock:
      return Apply(transaction, edit.update_data_block());
    case v1::Edit::kDeleteDataBlock:
      return Apply(transaction, edit.delete_data_block());
    case v1::Edit::kCreateSlot:
      return Apply(transaction, edit.create_slot());
    case v1::Edit::kUpdateSlot:
      return Apply(transaction, edit.update_slot());
    case v1::Edit::kDeleteSlot:
      return Apply(transaction, edit.delete_slot());
    case v1::Edit::kCreateLayer:
      return Apply(transaction, edit.create_layer());
    case v1::Edit::kUpdateLayer:
      return Apply(transaction, edit.update_layer());
    case v1::Edit::kMoveLayer:
      return Apply(transaction, edit.move_layer());
    case v1::Edit::kDeleteLayer:
      return Apply(transaction, edit.delete_layer());
    case v1::Edit::kUpdateChannels:
      return Apply(transaction, edit.update_channels());
    case v1::Edit::kCreateChannelSet:
      return Apply(transaction, edit.create_channel_set());
    case v1::Edit::kUpdateChannelSet:
      return Apply(transaction, edit.update_channel_set());
    case v1::Edit::kDeleteChannelSet:
      return Apply(transaction, edit.delete_channel_set());
    case v1::Edit::kSetKeys:
      return Apply(transaction, edit.set_keys());
    case v1::Edit::kMoveKeys:
      return Apply(transaction, edit.move_keys());
    case v1::Edit::kDeleteKeys:
      return Apply(transaction, edit.delete_keys());
    case v1::Edit::kScaleKeys:
      return Apply(transaction, edit.scale_keys());
    case v1::Edit::kCopyKeys:
      return Apply(transaction, edit.copy_keys());
    case v1::Edit::kUpdateKeys:
      return Apply(transaction, edit.update_keys());
    case v1::Edit::kCreateStrip:
      return Apply(transaction, edit.create_strip());
    case v1::Edit::kUpdateStrip:
      return Apply(transaction, edit.update_strip());
    case v1::Edit::kMoveStrip:
      return Apply(transaction, edit.move_strip());
    case v1::Edit::kSplitStrip:
      return Apply(transaction, edit.split_strip());
    case v1::Edit::kDeleteStrip:
      return Apply(transaction, edit.delete_strip());
    case v1::Edit::kCreateNamedRange:
      return Apply(transaction, edit.create_named_range());
    case v1::Edit::kUpdateNamedRange:
      return Apply(transaction, edit.update_named_range());
    case v1::Edit::kDeleteNamedRange:
      return Apply(transaction, edit.delete_named_range());
    case v1::Edit::kCreateEvent:
      return Apply(transaction, edit.create_event());
    case v1::Edit::kUpdateEvent:
      return Apply(transaction, edit.update_event());
    case v1::Edit::kDeleteEvent:
      return Apply(transaction, edit.delete_event());
    case v1::Edit::kRestoreDataBlocks:
      return Apply(transaction, edit.restore_data_blocks());
    case v1::Edit::kRestoreRevision:
      return Apply(transaction, edit.restore_revision());
    case v1::Edit::kEmptyTrash:
      return Apply(transaction, edit.empty_trash());
    case v1::Edit::kPurgeOrphans:
      return Apply(transaction, edit.purge_orphans());
    case v1::Edit::kTagDataBlock:
      return Apply(transaction, edit.tag_data_block());
    case v1::Edit::kSetPreview:
      return Apply(transaction, edit.set_preview());
    case v1::Edit::kCreateLibrary:
      return Apply(transaction, edit.create_library());
    case v1::Edit::kUpdateLibrary:
      return Apply(transaction, edit.update_library());
    case v1::Edit::kDeleteLibrary:
      return Apply(transaction, edit.delete_library());
    case v1::Edit::kDetachLibrary:
      return Apply(transaction, edit.detach_library());
    case v1::Edit::kAttachLibrary:
      return Apply(transaction, edit.attach_library());
    case v1::Edit::kCreateLink:
      return Apply(transaction, edit.create_link());
    case v1::Edit::kUnlink:
      return Apply(transaction, edit.unlink());
    case v1::Edit::kRemapUsers:
      return Apply(transaction, edit.remap_users());
    case v1::Edit::kUpdateLinks:
      return Apply(transaction, edit.update_links());
    case v1::Edit::kRelocateLinks:
      return Apply(transaction, edit.relocate_links());
    case v1::Edit::kCopyDataBlock:
      return Apply(transaction, edit.copy_data_block());
    case v1::Edit::kMakeLocal:
      return Apply(transaction, edit.make_local());
    case v1::Edit::kMoveDataBlocks:
      return Apply(transaction, edit.move_data_blocks());
    case v1::Edit::kCreateOverride:
      return Apply(transaction, edit.create_override());
    case v1::Edit::kPublish:
      return Apply(transaction, edit.publish());
    case v1::Edit::kUpdateVersion:
      return Apply(transaction, edit.update_version());
    default:
      break;
  }
  return model::InvalidValue("the edit is empty, or of a kind that this server does not know");
}

absl::StatusOr<Results> Apply(Transaction& transaction, const Edits& edits, ApplyOne apply) {
  if (edits.size() > model::kMaxEditsInCommit) {
    return model::LimitExceeded(edits.size(), " edits are given at once; the limit is ",
                                model::kMaxEditsInCommit);
  }
  constexpr size_t kMaxReportBytes = size_t{1} << 20;
  size_t report_bytes = 0;
  int room_for_ids = model::kMaxBlocksInEdit;
  Results results;
  for (const v1::Edit& edit : edits) {
    RETURN_IF_ERROR(model::CheckCancelled());
    Result result = apply(transaction, edit);
    if (!result.ok()) {
      if (edits.size() == 1) return result.status();
      return model::WithContext(result.status(),
                                model::Text("edit ", results.size() + 1, " of ", edits.size()));
    }
    // The reply must fit in one message. GetBinding can still list them.
    report_bytes += result->binding().ByteSizeLong();
    if (report_bytes > kMaxReportBytes && result->has_binding())
      result->mutable_binding()->clear_unbound();
    while (result->ids_size() > room_for_ids) result->mutable_ids()->RemoveLast();
    room_for_ids -= result->ids_size();
    *results.Add() = *std::move(result);
    transaction.Tidy();
  }
  return results;
}

absl::StatusOr<model::Snapshot> WithDraft(const model::Snapshot& snapshot, const Edits& edits,
                                          ApplyOne apply) {
  if (edits.empty()) return snapshot;
  Transaction transaction(snapshot);
  RETURN_IF_ERROR(Apply(transaction, edits, apply).status());
  ASSIGN_OR_RETURN(const Change change, std::move(transaction).Finish());
  return snapshot.With(change.overlay);
}

}  // namespace pegbar::edit
