#include <set>

#include "server/edit/apply.h"
#include "server/edit/blocks.h"
#include "server/edit/fields.h"
#include "server/edit/relink.h"
#include "server/model/address.h"
#include "server/model/error.h"
#include "server/model/libraries.h"
#include "server/model/usage.h"

namespace pegbar::edit {
namespace {

using model::BlockPtr;
using model::Id;
using model::Snapshot;

absl::StatusOr<records::Image> ImageOf(const Snapshot& snapshot, const model::DataBlock& block) {
  records::Image image;
  std::set<Id> needed;
  for (const model::RecordPtr& record : block.Scan("")) {
    *image.add_records() = record->value;
    for (const model::HeldReference& held : model::ReferencesOf(record->value)) {
      if (!held.reference->has_state()) needed.insert(held.reference->data_block());
    }
  }
  for (const Id& id : needed) {
    ASSIGN_OR_RETURN(const BlockPtr target, snapshot.Block(id));
    // The same commit may have deleted it just before.
    ASSIGN_OR_RETURN(const BlockPtr entry, target ? BlockPtr() : snapshot.Block(model::TrashId(id)));
    if (!target && !entry) {
      return model::Error(v1::ERROR_REASON_IN_USE, model::Describe(block),
                          " uses a placeholder that the commit has deleted; delete the user first");
    }
    *image.add_needs() = target
                             ? model::PlaceholderFor(target->settings())
                             : model::PlaceholderFor(entry->header().trashed().item().data_block());
  }
  return image;
}

// Writes the entry from which it can be brought back. A placeholder needs none.
absl::Status PutAway(Transaction& transaction, const Id& id, bool detached) {
  ASSIGN_OR_RETURN(const BlockPtr block, transaction.snapshot().Block(id));
  if (block->is_placeholder()) {
    transaction.Unlock(id);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const records::Image image, ImageOf(transaction.snapshot().Unveiled(), *block));
  records::Record record;
  record.mutable_header()->mutable_settings()->set_id(model::TrashId(id));
  records::Trashed& trashed = *record.mutable_header()->mutable_trashed();
  ASSIGN_OR_RETURN(*trashed.mutable_image(), transaction.Freeze([&](model::Freezer& freezer) {
    return freezer.WriteImage(image);
  }));
  trashed.set_detached(detached);
  v1::TrashItem& item = *trashed.mutable_item();
  *item.mutable_data_block() = model::NameOf(*block);
  item.set_revision(transaction.stamp().revision);
  item.set_author(transaction.stamp().author);
  *item.mutable_delete_time() = transaction.stamp().time;
  return WriteBlock(transaction, {std::move(record)});
}

Result PutAway(Transaction& transaction, const std::vector<v1::DataBlockName>& blocks,
               bool detached) {
  RETURN_IF_ERROR(CheckBlockCount(blocks.size()));
  std::vector<Id> ids;
  for (const v1::DataBlockName& block : blocks) {
    ids.push_back(block.id());
    transaction.Unlock(block.id());
    RETURN_IF_ERROR(PutAway(transaction, block.id(), detached));
  }
  for (const Id& id : ids) RETURN_IF_ERROR(EraseBlock(transaction, id));
  return BlocksChanged(ids);
}

absl::StatusOr<std::vector<BlockPtr>> EntriesUnder(const Snapshot& snapshot,
                                                   const std::string& prefix) {
  ASSIGN_OR_RETURN(const auto keys, snapshot.ScanIndex(prefix, "", model::kAllEntries));
  RETURN_IF_ERROR(CheckBlockCount(keys.size()));
  std::vector<BlockPtr> entries;
  for (const std::string& key : keys) {
    ASSIGN_OR_RETURN(entries.emplace_back(), snapshot.Block(model::BlockOfIndexEntry(key)));
  }
  return entries;
}

absl::StatusOr<std::vector<BlockPtr>> EntriesAt(
    const Snapshot& snapshot, const google::protobuf::RepeatedPtrField<std::string>& addresses) {
  std::vector<BlockPtr> entries;
  std::set<Id> seen;
  for (const std::string& address : addresses) {
    ASSIGN_OR_RETURN(BlockPtr entry, model::FindInTrash(snapshot, address));
    if (seen.insert(entry->id()).second) entries.push_back(std::move(entry));
  }
  return entries;
}

absl::Status RedirectUsers(Transaction& transaction, const v1::DeleteDataBlock& edit,
                           const BlockPtr& block) {
  v1::Reference to;
  if (edit.has_remap_to()) {
    ASSIGN_OR_RETURN(to, ResolveReplacement(transaction.snapshot(), *block, edit.remap_to()));
    if (to.data_block() == block->id()) {
      return model::InvalidValue("the users of ", model::Describe(*block),
                                 " cannot be remapped to itself");
    }
  }
  v1::UserScope everywhere;
  everywhere.set_all_libraries(true);
  ASSIGN_OR_RETURN(std::vector<model::Use> uses,
                   model::UsesOf(transaction.snapshot(), block->id()));
  std::erase_if(uses, [&](const model::Use& use) { return use.user == block->id(); });
  const auto decide = [&](const model::DataBlock&, const model::Record& record,
                          const model::HeldReference& held) -> absl::StatusOr<Replacement> {
    if (held.reference->data_block() != block->id()) return Replacement();
    if (!record.value.has_slot() || model::FollowsHead(*held.reference) || block->is_placeholder())
      return Replacement(to);
    // A pinned shot goes on posing the skeleton that it was pinned with.
    v1::Reference frozen = *held.reference;
    ASSIGN_OR_RETURN(std::string state, transaction.Freeze([&](model::Freezer& freezer) {
      return freezer.Freeze(transaction.snapshot().Unveiled(), frozen);
    }));
    frozen.set_state(std::move(state));
    return Replacement(frozen);
  };
  RETURN_IF_ERROR(Relink(transaction, std::move(uses), everywhere, decide).status());
  transaction.Release(block->id());
  ASSIGN_OR_RETURN(uses, model::UsesOf(transaction.snapshot(), block->id()));
  for (const model::Use& use : uses) {
    if (!use.only_kept) continue;
    transaction.Warn(
        model::ParseId(use.user)
            ? model::Text("versions and pins keep their own copy of ", model::Describe(*block),
                          ", and play as before")
            : model::Text("a detached library needs ", model::Describe(*block),
                          ", and attaching it brings that back for as long as it is in the trash"));
  }
  return absl::OkStatus();
}

}  // namespace

Result Apply(Transaction& transaction, const v1::DeleteDataBlock& edit) {
  ASSIGN_OR_RETURN(const BlockPtr block,
                   model::FindBlock(transaction.snapshot(), edit.data_block()));
  const Id id = block->id();
  if (edit.has_remap_to() || edit.unlink())
    RETURN_IF_ERROR(RedirectUsers(transaction, edit, block));
  RETURN_IF_ERROR(PutAway(transaction, id, false));
  RETURN_IF_ERROR(EraseBlock(transaction, id));
  return BlocksChanged({id});
}

Result Apply(Transaction& transaction, const v1::RestoreDataBlocks& edit) {
  if (edit.data_blocks().empty())
    return model::InvalidValue("no data-block is named to be restored");
  ASSIGN_OR_RETURN(std::vector<BlockPtr> entries,
                   EntriesAt(transaction.snapshot(), edit.data_blocks()));
  ASSIGN_OR_RETURN(const std::vector<Id> restored, Restore(transaction, std::move(entries)));
  return BlocksChanged(restored);
}

Result Apply(Transaction& transaction, const v1::EmptyTrash& edit) {
  const Snapshot& snapshot = transaction.snapshot();
  ASSIGN_OR_RETURN(const std::vector<BlockPtr> entries,
                   edit.data_blocks().empty() ? EntriesUnder(snapshot, model::TrashPrefix(snapshot.library()))
                                              : EntriesAt(snapshot, edit.data_blocks()));
  std::vector<Id> emptied;
  for (const BlockPtr& entry : entries) {
    const v1::DataBlockName& block = entry->header().trashed().item().data_block();
    if (block.library() != snapshot.library()) {
      return model::Error(v1::ERROR_REASON_READ_ONLY, model::Describe(*entry),
                          " is in the trash of library ", model::Quoted(block.library()),
                          "; work in that library");
    }
    emptied.push_back(block.id());
    RETURN_IF_ERROR(EraseBlock(transaction, model::TrashId(emptied.back())));
  }
  return BlocksChanged(emptied);
}

Result Apply(Transaction& transaction, const v1::PurgeOrphans& edit) {
  const Snapshot& snapshot = transaction.snapshot();
  ASSIGN_OR_RETURN(std::vector<v1::DataBlockName> candidates,
                   model::ListBlocks(snapshot, edit.all_libraries() ? "" : snapshot.library()));
  std::map<Id, std::string> named;
  for (const std::string& address : edit.data_blocks()) {
    ASSIGN_OR_RETURN(const BlockPtr block, model::FindBlock(snapshot, address));
    named[block->id()] = model::Describe(*block);
  }
  if (!named.empty()) {
    std::erase_if(candidates,
                  [&](const v1::DataBlockName& block) { return !named.contains(block.id()); });
  }
  ASSIGN_OR_RETURN(const auto orphans, model::OrphansAmong(snapshot, std::move(candidates)));
  for (const v1::DataBlockName& orphan : orphans) named.erase(orphan.id());
  for (const auto& [id, description] : named)
    transaction.Warn(description + " is no orphan of this purge, and stays");
  return PutAway(transaction, orphans, false);
}

Result Apply(Transaction& transaction, const v1::DetachLibrary& edit) {
  const Snapshot& snapshot = transaction.snapshot();
  ASSIGN_OR_RETURN(v1::Library library, model::FindPresentLibrary(snapshot, edit.library()));
  if (library.name() == model::kMainLibrary)
    return model::InvalidValue("library \"main\" cannot be detached");
  ASSIGN_OR_RETURN(const auto members, model::ListBlocks(snapshot, library.name()));
  RETURN_IF_ERROR(CheckBlockCount(members.size()));
  std::vector<v1::DataBlock> placeholders;
  for (const v1::DataBlockName& member : members) {
    ASSIGN_OR_RETURN(const BlockPtr block, snapshot.Block(member.id()));
    placeholders.push_back(model::PlaceholderFor(block->settings()));
  }
  ASSIGN_OR_RETURN(v1::EditResult result, PutAway(transaction, members, true));
  const Snapshot whole = snapshot.Unveiled();
  for (const v1::DataBlock& placeholder : placeholders) {
    transaction.Release(placeholder.id());
    ASSIGN_OR_RETURN(const auto needers,
                     whole.ScanIndex(model::ReferrersPrefix(placeholder.id()), "", 1));
    ASSIGN_OR_RETURN(const auto pins, whole.ScanIndex(model::PinsPrefix(placeholder.id()), "", 1));
    if (!needers.empty() || !pins.empty())
      RETURN_IF_ERROR(WritePlaceholder(transaction, placeholder));
  }
  library.set_absent(true);
  RETURN_IF_ERROR(WriteLibrary(transaction, library));
  return result;
}

Result Apply(Transaction& transaction, const v1::AttachLibrary& edit) {
  const Snapshot& snapshot = transaction.snapshot();
  ASSIGN_OR_RETURN(v1::Library library, model::FindLibrary(snapshot, edit.library()));
  if (!library.absent())
    return model::InvalidValue("library ", model::Quoted(library.name()), " is not absent");
  ASSIGN_OR_RETURN(std::vector<BlockPtr> entries,
                   EntriesUnder(snapshot, model::DetachedPrefix(library.name())));
  if (entries.empty()) {
    transaction.Warn(model::Text("nothing was put away with library ",
                                 model::Quoted(library.name()),
                                 "; its placeholders heal when a bundle brings their data-blocks"));
  }
  library.set_absent(false);
  RETURN_IF_ERROR(WriteLibrary(transaction, library));
  ASSIGN_OR_RETURN(const std::vector<Id> restored, Restore(transaction, std::move(entries)));
  return BlocksChanged(restored);
}

}  // namespace pegbar::edit
