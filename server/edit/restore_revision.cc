#include <algorithm>
#include <map>
#include <set>

#include "server/edit/apply.h"
#include "server/edit/blocks.h"
#include "server/edit/fields.h"
#include "server/model/address.h"
#include "server/model/error.h"
#include "server/model/libraries.h"
#include "server/model/references.h"

namespace pegbar::edit {
namespace {

using model::BlockPtr;
using model::Id;
using model::Snapshot;
using Records = std::vector<records::Record>;

// Its records as they were, in the library and with the versions that it has now.
Records Merged(const model::DataBlock& then, const model::DataBlock& now) {
  Records records = {then.Find(model::kHeaderKey)->value};
  records[0].mutable_header()->mutable_settings()->set_library(now.library());
  for (const model::RecordPtr& record : then.Scan("")) {
    if (!record->value.has_header() && !record->value.has_version())
      records.push_back(record->value);
  }
  for (const model::RecordPtr& version : now.Scan(model::kVersionPrefix))
    records.push_back(version->value);
  return records;
}

// What it last was, if it lies in the trash, from which this takes it. Otherwise null.
absl::StatusOr<BlockPtr> TakeFromTrash(Transaction& transaction, const Id& id) {
  ASSIGN_OR_RETURN(const BlockPtr entry, transaction.snapshot().Block(model::TrashId(id)));
  if (!entry) return nullptr;
  ASSIGN_OR_RETURN(const records::Image image,
                   model::LoadImage(transaction.snapshot(), entry->header().trashed().image()));
  RETURN_IF_ERROR(EraseBlock(transaction, entry->id()));
  return model::MakeBlock({image.records().begin(), image.records().end()});
}

// Says whether that changed it.
absl::StatusOr<bool> Rewind(Transaction& transaction, const model::DataBlock& then) {
  RETURN_IF_ERROR(CheckPresent(then));
  ASSIGN_OR_RETURN(const BlockPtr alive, transaction.snapshot().Block(then.id()));
  BlockPtr last = alive;
  if (alive && alive->is_hidden()) return model::OutOfSight();
  if (!alive || alive->is_placeholder()) {
    ASSIGN_OR_RETURN(last, TakeFromTrash(transaction, then.id()));
    transaction.Unlock(then.id());
  }
  Records records = Merged(then, last ? *last : then);
  ASSIGN_OR_RETURN(const BlockPtr wanted, model::MakeBlock(records));
  if (alive && alive->digest() == wanted->digest()) return false;
  RETURN_IF_ERROR(WriteBlock(transaction, std::move(records)));
  return true;
}

absl::StatusOr<std::vector<Id>> Named(const Snapshot& now, const Snapshot& then,
                                      const v1::RestoreRevision& edit) {
  std::vector<Id> ids;
  for (const std::string& address : edit.data_blocks()) {
    absl::StatusOr<BlockPtr> found = FindSubject(now, address);
    if (absl::IsNotFound(found.status())) found = FindSubject(then, address);
    RETURN_IF_ERROR(found.status());
    ASSIGN_OR_RETURN(const BlockPtr old, then.Block((*found)->id()));
    if (!old) {
      return model::NotFound(model::Describe(**found), " does not exist at revision ",
                             then.revision());
    }
    ids.push_back(old->id());
  }
  return ids;
}

// Those that are in the working library, or were deleted from it, and existed then. The rest go to
// `younger`.
absl::StatusOr<std::vector<Id>> WholeLibrary(const Snapshot& now, const Snapshot& then,
                                             std::vector<Id>& younger) {
  std::vector<Id> ids;
  for (const Snapshot* listed : {&now, &then}) {
    ASSIGN_OR_RETURN(const auto names, model::ListBlocks(*listed, now.library()));
    RETURN_IF_ERROR(CheckBlockCount(names.size()));
    for (const v1::DataBlockName& name : names) {
      ASSIGN_OR_RETURN(const BlockPtr old, then.Block(name.id()));
      ASSIGN_OR_RETURN(const BlockPtr alive, now.Block(name.id()));
      ASSIGN_OR_RETURN(const std::string home, alive ? alive->library() : now.LastHome(name.id()));
      if (!old) {
        younger.push_back(name.id());
      } else if (!old->is_placeholder() && home == now.library() && (listed == &now || !alive)) {
        ids.push_back(name.id());
      }
    }
  }
  return ids;
}

absl::Status AddMissing(const Snapshot& now, const model::DataBlock& user, std::vector<Id>& ids) {
  for (const model::RecordPtr& record : user.Scan("")) {
    for (const model::HeldReference& held : model::ReferencesOf(record->value)) {
      ASSIGN_OR_RETURN(const BlockPtr target, now.Block(held.reference->data_block()));
      if (!target && !held.reference->has_state()) ids.push_back(held.reference->data_block());
    }
  }
  return absl::OkStatus();
}

}  // namespace

Result Apply(Transaction& transaction, const v1::RestoreRevision& edit) {
  const Snapshot& now = transaction.snapshot();
  ASSIGN_OR_RETURN(const Snapshot then, now.At(edit.revision()));
  std::vector<Id> changed;
  ASSIGN_OR_RETURN(std::vector<Id> due, edit.data_blocks().empty()
                                            ? WholeLibrary(now, then, changed)
                                            : Named(now, then, edit));
  // These go first, while all that they use is as they know it.
  for (const Id& id : changed) {
    v1::DeleteDataBlock deletion;
    deletion.set_data_block(id);
    RETURN_IF_ERROR(Apply(transaction, deletion).status());
  }
  std::set<Id> seen;
  for (size_t i = 0; i < due.size(); ++i) {
    if (!seen.insert(due[i]).second) continue;
    RETURN_IF_ERROR(CheckBlockCount(seen.size()));
    ASSIGN_OR_RETURN(const BlockPtr old, then.Block(due[i]));
    if (!old) continue;
    ASSIGN_OR_RETURN(const bool differed, Rewind(transaction, *old));
    if (differed) changed.push_back(old->id());
    RETURN_IF_ERROR(AddMissing(now, *old, due));
  }
  if (changed.empty())
    transaction.Warn(model::Text("nothing differs from revision ", edit.revision()));
  return BlocksChanged(changed);
}

}  // namespace pegbar::edit
