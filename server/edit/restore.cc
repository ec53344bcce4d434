#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "server/edit/blocks.h"
#include "server/model/error.h"
#include "server/model/libraries.h"
#include "server/model/lookup.h"
#include "server/model/references.h"

namespace pegbar::edit {
namespace {

using model::BlockPtr;
using model::Describe;
using model::Id;
using model::Text;

// Returns placeholders for what it refers to.
absl::StatusOr<std::vector<v1::DataBlock>> BringBack(Transaction& transaction,
                                                     const model::DataBlock& entry) {
  const records::Trashed& trashed = entry.header().trashed();
  const v1::DataBlockName& was = trashed.item().data_block();
  const model::Snapshot there = transaction.snapshot().In(was.library());
  RETURN_IF_ERROR(model::FindPresentLibrary(there, {}).status());
  ASSIGN_OR_RETURN(const BlockPtr holder, there.Block(was.id()));
  if (holder && !holder->is_placeholder()) {
    return model::Error(v1::ERROR_REASON_ALREADY_EXISTS, "the id of ", Describe(entry),
                        " now belongs to ", Describe(*holder));
  }
  ASSIGN_OR_RETURN(const records::Image image, model::LoadImage(there, trashed.image()));
  std::vector<records::Record> records(image.records().begin(), image.records().end());
  std::ranges::stable_partition(records, &records::Record::has_header);
  transaction.Unlock(was.id());
  RETURN_IF_ERROR(EraseBlock(transaction, was.id()));
  std::string& name = *records.front().mutable_header()->mutable_settings()->mutable_name();
  ASSIGN_OR_RETURN(name, model::FreeName(there, was.type(), was.name()));
  if (name != was.name()) {
    transaction.Warn(Text(Describe(entry), " comes back as ", model::Quoted(name),
                          ", because its name is taken"));
  }
  RETURN_IF_ERROR(WriteBlock(transaction, std::move(records)));
  RETURN_IF_ERROR(EraseBlock(transaction, Id(entry.id())));
  return std::vector(image.needs().begin(), image.needs().end());
}

// The entry from which something that is needed can come too, or null.
absl::StatusOr<BlockPtr> EntryFor(const model::Snapshot& snapshot, const Id& needed) {
  ASSIGN_OR_RETURN(BlockPtr entry, snapshot.Block(model::TrashId(needed)));
  if (!entry) return nullptr;
  ASSIGN_OR_RETURN(
      const v1::Library library,
      model::FindLibrary(snapshot, entry->header().trashed().item().data_block().library()));
  return library.absent() ? nullptr : entry;
}

// Whether the slot that it plays is gone, or is not shared and now played by another.
absl::StatusOr<bool> HasLostItsSlot(const model::Snapshot& snapshot,
                                    const v1::DataBlock& settings) {
  if (!settings.has_assignment()) return false;
  const v1::Assignment& assignment = settings.assignment();
  ASSIGN_OR_RETURN(const model::Referent played, model::Follow(snapshot, assignment.animation()));
  if (played.block->is_placeholder()) return false;
  const model::RecordPtr slot = played.block->Find(model::SlotKey(assignment.slot()));
  if (!slot || slot->slot().type() != model::TypeOf(settings)) return true;
  if (slot->slot().is_shared() || !model::FollowsHead(assignment.animation())) return false;
  ASSIGN_OR_RETURN(const auto players, model::PlayersOf(snapshot, played.block->id()));
  return std::ranges::any_of(players, [&](const BlockPtr& other) {
    return other->id() != settings.id() &&
           other->settings().assignment().slot() == assignment.slot();
  });
}

// The state that a pin to a version meant when its user was deleted. Empty if that is not known.
absl::StatusOr<std::string> StateThen(const model::Snapshot& snapshot, const v1::TrashItem& item,
                                      const v1::Reference& pin) {
  const absl::StatusOr<model::Snapshot> then = snapshot.At(item.revision() - 1);
  if (!then.ok() || !pin.has_version()) return "";
  ASSIGN_OR_RETURN(const BlockPtr target, then->Block(pin.data_block()));
  const model::RecordPtr version = target ? model::VersionFor(*target, pin) : nullptr;
  return version ? version->version().state() : "";
}

// Returns a warning, or nothing if the reference still means what it did.
absl::StatusOr<std::string> MendReference(const model::Snapshot& snapshot,
                                          const v1::TrashItem& item, v1::Reference& reference) {
  if (!reference.has_version() && !reference.has_latest()) return "";
  ASSIGN_OR_RETURN(const BlockPtr target, snapshot.Block(reference.data_block()));
  if (target->is_placeholder()) return "";
  const model::RecordPtr version = model::VersionFor(*target, reference);
  ASSIGN_OR_RETURN(const std::string state, StateThen(snapshot, item, reference));
  if (!state.empty() && (!version || version->version().state() != state)) {
    reference.set_state(state);
    return Text("is pinned to its own copy of ", Describe(*target),
                ", whose version of that number has been taken back");
  }
  if (!version) {
    reference.clear_when();
    return Text("now follows the head of ", Describe(*target),
                ", which no longer has the version that it had");
  }
  if (!state.empty() || !reference.has_version() ||
      version->version().publish_time() <= item.delete_time()) {
    return "";
  }
  return Text("plays a version of ", Describe(*target), " that was published after its deletion");
}

// What it refers to may have changed while it was away, and that must not keep it there.
absl::Status Mend(Transaction& transaction, const v1::TrashItem& item) {
  const Id& id = item.data_block().id();
  const model::Snapshot& snapshot = transaction.snapshot();
  ASSIGN_OR_RETURN(const BlockPtr block, snapshot.Block(id));
  const std::span<const model::RecordPtr> all = block->Scan("");
  for (const model::RecordPtr& old : std::vector(all.begin(), all.end())) {
    if (model::ReferencesOf(old->value).empty()) continue;
    records::Record record = old->value;
    for (const model::MutableReference& each : model::MutableReferencesOf(record)) {
      ASSIGN_OR_RETURN(const std::string warning, MendReference(snapshot, item, *each.reference));
      if (!warning.empty()) transaction.Warn(Text(Describe(*block, old->key), " ", warning));
    }
    ASSIGN_OR_RETURN(const bool lost, HasLostItsSlot(snapshot, record.header().settings()));
    if (lost) {
      record.mutable_header()->mutable_settings()->clear_assignment();
      transaction.Warn(Text(Describe(*block), " plays nothing, since its slot is gone or taken"));
    }
    RETURN_IF_ERROR(transaction.Put(id, std::move(record)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Id>> Restore(Transaction& transaction, std::vector<BlockPtr> entries) {
  const model::Snapshot& snapshot = transaction.snapshot();
  absl::flat_hash_set<Id> coming;
  std::erase_if(entries, [&](const BlockPtr& entry) { return !coming.insert(entry->id()).second; });
  std::vector<Id> restored;
  for (size_t i = 0; i < entries.size(); ++i) {
    RETURN_IF_ERROR(CheckBlockCount(entries.size()));
    restored.push_back(entries[i]->header().trashed().item().data_block().id());
    ASSIGN_OR_RETURN(const std::vector<v1::DataBlock> needs, BringBack(transaction, *entries[i]));
    for (const v1::DataBlock& need : needs) {
      ASSIGN_OR_RETURN(const BlockPtr alive, snapshot.Block(need.id()));
      if ((alive && !alive->is_placeholder()) || coming.contains(model::TrashId(need.id())))
        continue;
      ASSIGN_OR_RETURN(BlockPtr entry, EntryFor(snapshot, need.id()));
      if (entry) {
        coming.insert(entry->id());
        entries.push_back(std::move(entry));
      } else if (!alive) {
        if (!snapshot.access().Reads(need.library())) return model::OutOfSight();
        RETURN_IF_ERROR(WritePlaceholder(transaction, need));
        transaction.Warn(Text(model::TypeName(model::TypeOf(need)), " ", model::Quoted(need.name()),
                              " is needed and cannot come back; a placeholder stands for it"));
      }
    }
  }
  for (const BlockPtr& entry : entries)
    RETURN_IF_ERROR(Mend(transaction, entry->header().trashed().item()));
  return restored;
}

}  // namespace pegbar::edit
