#ifndef PEGBAR_SERVER_EDIT_APPLY_H_
#define PEGBAR_SERVER_EDIT_APPLY_H_

#include "absl/status/statusor.h"
#include "pegbar/v1/edit.pb.h"
#include "server/edit/transaction.h"

namespace pegbar::edit {

using Edits = google::protobuf::RepeatedPtrField<v1::Edit>;
using Results = google::protobuf::RepeatedPtrField<v1::EditResult>;
using Result = absl::StatusOr<v1::EditResult>;

// Refuses the tools, which are no primitive edits.
Result ApplyPrimitive(Transaction& transaction, const v1::Edit& edit);
using ApplyOne = Result (*)(Transaction&, const v1::Edit&);

// In order. An error says which edit it is about.
absl::StatusOr<Results> Apply(Transaction& transaction, const Edits& edits,
                              ApplyOne apply = ApplyPrimitive);

// The snapshot as it would be after the edits. Nothing is stored.
absl::StatusOr<model::Snapshot> WithDraft(const model::Snapshot& snapshot, const Edits& edits,
                                          ApplyOne apply = ApplyPrimitive);

// The primitive edits, as the API describes them.

// block_edits.cc
Result Apply(Transaction& transaction, const v1::CreateDataBlock& edit);
Result Apply(Transaction& transaction, const v1::UpdateDataBlock& edit);

// info_edits.cc
Result Apply(Transaction& transaction, const v1::TagDataBlock& edit);
Result Apply(Transaction& transaction, const v1::SetPreview& edit);

// restore_revision.cc
Result Apply(Transaction& transaction, const v1::RestoreRevision& edit);

// trash_edits.cc
Result Apply(Transaction& transaction, const v1::DeleteDataBlock& edit);
Result Apply(Transaction& transaction, const v1::RestoreDataBlocks& edit);
Result Apply(Transaction& transaction, const v1::EmptyTrash& edit);
Result Apply(Transaction& transaction, const v1::PurgeOrphans& edit);
Result Apply(Transaction& transaction, const v1::DetachLibrary& edit);
Result Apply(Transaction& transaction, const v1::AttachLibrary& edit);

// library_edits.cc
Result Apply(Transaction& transaction, const v1::CreateLibrary& edit);
Result Apply(Transaction& transaction, const v1::UpdateLibrary& edit);
Result Apply(Transaction& transaction, const v1::DeleteLibrary& edit);
Result Apply(Transaction& transaction, const v1::MoveDataBlocks& edit);

// link_edits.cc
Result Apply(Transaction& transaction, const v1::CreateLink& edit);
Result Apply(Transaction& transaction, const v1::CreateOverride& edit);

// relink_edits.cc
Result Apply(Transaction& transaction, const v1::Unlink& edit);
Result Apply(Transaction& transaction, const v1::RemapUsers& edit);
Result Apply(Transaction& transaction, const v1::UpdateLinks& edit);
Result Apply(Transaction& transaction, const v1::RelocateLinks& edit);

// copy_edits.cc
Result Apply(Transaction& transaction, const v1::CopyDataBlock& edit);
Result Apply(Transaction& transaction, const v1::MakeLocal& edit);

// version_edits.cc
Result Apply(Transaction& transaction, const v1::Publish& edit);
Result Apply(Transaction& transaction, const v1::UpdateVersion& edit);

// slot_edits.cc
Result Apply(Transaction& transaction, const v1::CreateSlot& edit);
Result Apply(Transaction& transaction, const v1::UpdateSlot& edit);
Result Apply(Transaction& transaction, const v1::DeleteSlot& edit);

// layer_edits.cc
Result Apply(Transaction& transaction, const v1::CreateLayer& edit);
Result Apply(Transaction& transaction, const v1::UpdateLayer& edit);
Result Apply(Transaction& transaction, const v1::MoveLayer& edit);
Result Apply(Transaction& transaction, const v1::DeleteLayer& edit);

// strip_edits.cc
Result Apply(Transaction& transaction, const v1::CreateStrip& edit);
Result Apply(Transaction& transaction, const v1::UpdateStrip& edit);
Result Apply(Transaction& transaction, const v1::MoveStrip& edit);
Result Apply(Transaction& transaction, const v1::SplitStrip& edit);
Result Apply(Transaction& transaction, const v1::DeleteStrip& edit);
// Gives a layer an infinite keyframe strip if it has none. It need not exist.
absl::Status EnsureStrip(Transaction& transaction, const model::Id& id, const model::Id& layer);

// marker_edits.cc
Result Apply(Transaction& transaction, const v1::CreateNamedRange& edit);
Result Apply(Transaction& transaction, const v1::UpdateNamedRange& edit);
Result Apply(Transaction& transaction, const v1::DeleteNamedRange& edit);
Result Apply(Transaction& transaction, const v1::CreateEvent& edit);
Result Apply(Transaction& transaction, const v1::UpdateEvent& edit);
Result Apply(Transaction& transaction, const v1::DeleteEvent& edit);

// channel_set_edits.cc
Result Apply(Transaction& transaction, const v1::CreateChannelSet& edit);
Result Apply(Transaction& transaction, const v1::UpdateChannelSet& edit);
Result Apply(Transaction& transaction, const v1::DeleteChannelSet& edit);

// copy_keys.cc
Result Apply(Transaction& transaction, const v1::CopyKeys& edit);

// set_keys.cc
Result Apply(Transaction& transaction, const v1::SetKeys& edit);

// selection_edits.cc
Result Apply(Transaction& transaction, const v1::UpdateChannels& edit);
Result Apply(Transaction& transaction, const v1::MoveKeys& edit);
Result Apply(Transaction& transaction, const v1::ScaleKeys& edit);
Result Apply(Transaction& transaction, const v1::UpdateKeys& edit);
Result Apply(Transaction& transaction, const v1::DeleteKeys& edit);

inline v1::EditResult Created(const model::Id& id) {
  v1::EditResult result;
  result.set_id(id);
  return result;
}

inline v1::EditResult KeysChanged(int64_t count) {
  v1::EditResult result;
  result.set_key_count(count);
  return result;
}

}  // namespace pegbar::edit

#endif  // PEGBAR_SERVER_EDIT_APPLY_H_
