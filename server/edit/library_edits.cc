#include "absl/container/flat_hash_set.h"
#include "server/edit/apply.h"
#include "server/edit/blocks.h"
#include "server/edit/fields.h"
#include "server/model/error.h"
#include "server/model/libraries.h"
#include "server/model/references.h"

namespace pegbar::edit {
namespace {

using model::BlockPtr;
using model::Id;
using model::Quoted;

// Adds what they use from their own libraries, and so on.
absl::Status AddDependencies(const model::Snapshot& snapshot, std::vector<BlockPtr>& blocks,
                             absl::flat_hash_set<Id>& seen) {
  for (size_t i = 0; i < blocks.size(); ++i) {
    const BlockPtr user = blocks[i];
    for (const model::RecordPtr& record : user->Scan("")) {
      for (const model::HeldReference& held : model::ReferencesOf(record->value)) {
        ASSIGN_OR_RETURN(BlockPtr target, snapshot.Block(held.reference->data_block()));
        if (!target || target->is_placeholder() || target->library() != user->library()) continue;
        if (seen.insert(target->id()).second) blocks.push_back(std::move(target));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

Result Apply(Transaction& transaction, const v1::CreateLibrary& edit) {
  v1::Library library = edit.library();
  library.clear_absent();
  RETURN_IF_ERROR(model::CheckLibraryName(library.name()));
  ASSIGN_OR_RETURN(const BlockPtr entry,
                   transaction.snapshot().Block(model::LibraryId(library.name())));
  if (entry || library.name() == model::kMainLibrary) {
    return model::Error(
        v1::ERROR_REASON_ALREADY_EXISTS, "library ", Quoted(library.name()), " already exists",
        entry && entry->header().library().absent() ? ", and is absent; attach it" : "");
  }
  RETURN_IF_ERROR(WriteLibrary(transaction, library));
  return v1::EditResult();
}

Result Apply(Transaction& transaction, const v1::UpdateLibrary& edit) {
  RETURN_IF_ERROR(CheckMask(edit.update_mask(), {"description"}));
  ASSIGN_OR_RETURN(v1::Library library, model::FindLibrary(transaction.snapshot(), edit.library()));
  library.set_description(edit.values().description());
  RETURN_IF_ERROR(WriteLibrary(transaction, library));
  return v1::EditResult();
}

Result Apply(Transaction& transaction, const v1::DeleteLibrary& edit) {
  const model::Snapshot& snapshot = transaction.snapshot();
  ASSIGN_OR_RETURN(const v1::Library library, model::FindLibrary(snapshot, edit.library()));
  if (library.name() == model::kMainLibrary)
    return model::InvalidValue("library \"main\" cannot be deleted");
  // It holds nothing but placeholders, which go too unless they are still used.
  if (library.absent()) {
    ASSIGN_OR_RETURN(const auto placeholders, model::ListBlocks(snapshot, library.name()));
    for (const v1::DataBlockName& placeholder : placeholders) {
      transaction.Unlock(placeholder.id());
      RETURN_IF_ERROR(EraseBlock(transaction, placeholder.id()));
    }
  }
  RETURN_IF_ERROR(EraseBlock(transaction, model::LibraryId(library.name())));
  return v1::EditResult();
}

Result Apply(Transaction& transaction, const v1::MoveDataBlocks& edit) {
  if (edit.data_blocks().empty()) return model::InvalidValue("no data-block is named to be moved");
  const model::Snapshot& snapshot = transaction.snapshot();
  ASSIGN_OR_RETURN(const v1::Library destination,
                   model::FindPresentLibrary(snapshot, edit.library()));
  std::vector<BlockPtr> blocks;
  absl::flat_hash_set<Id> seen;
  for (const std::string& address : edit.data_blocks()) {
    ASSIGN_OR_RETURN(BlockPtr block, FindSubject(snapshot, address));
    RETURN_IF_ERROR(CheckPresent(*block));
    if (block->library() == destination.name()) {
      transaction.Warn(model::Text(model::Describe(*block), " is in library ",
                                   Quoted(destination.name()), " already"));
    } else if (seen.insert(block->id()).second) {
      blocks.push_back(std::move(block));
    }
  }
  if (edit.with_dependencies()) RETURN_IF_ERROR(AddDependencies(snapshot, blocks, seen));
  RETURN_IF_ERROR(CheckBlockCount(blocks.size()));
  v1::DataBlock values;
  values.set_library(destination.name());
  std::vector<Id> moved;
  for (const BlockPtr& block : blocks) {
    moved.push_back(block->id());
    if (destination.name() == snapshot.library()) transaction.Unlock(moved.back());
    RETURN_IF_ERROR(WriteSetting(transaction, moved.back(), values, "library"));
  }
  return BlocksChanged(moved);
}

}  // namespace pegbar::edit
