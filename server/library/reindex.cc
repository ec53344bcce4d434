#include "server/library/reindex.h"

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "server/library/derived.h"
#include "server/library/history.h"
#include "server/library/search_items.h"
#include "server/library/stored_source.h"
#include "server/model/error.h"
#include "storage/sharing.h"

namespace pegbar::library {
namespace {

using model::BlockPtr;
using model::Snapshot;

constexpr char kAuthor[] = "pegbard";

// The data-block with its records' own derived fields put right. Adds those records to `mended`.
absl::StatusOr<BlockPtr> Mend(const Snapshot& snapshot, const BlockPtr& block,
                              std::vector<edit::RecordChange>& mended) {
  std::shared_ptr<model::DataBlock> copy;
  for (const model::RecordPtr& record : block->Scan("")) {
    ASSIGN_OR_RETURN(records::Record value, Rederive(snapshot, *block, *record));
    if (model::Serialize(value) == model::Serialize(record->value)) continue;
    ASSIGN_OR_RETURN(const model::RecordPtr right, model::MakeRecord(std::move(value)));
    if (!copy) copy = std::make_shared<model::DataBlock>(*block);
    copy->Put(right);
    mended.push_back({block->id(), right->key, right});
  }
  return copy ? copy : block;
}

}  // namespace

absl::StatusOr<ReindexReport> Reindex(storage::Store& store) {
  storage::Sharing* const sharing = store.sharing();
  if (sharing) RETURN_IF_ERROR(sharing->TakeTurn().status());
  const absl::Cleanup end_turn = [sharing] {
    if (sharing) sharing->EndTurn();
  };
  ASSIGN_OR_RETURN(const model::Revision head, store.Head());
  StoredSource source(store, head, kPassMemoryBudget);
  const Snapshot snapshot(source, head);
  records::LogEntry entry;
  entry.set_author(kAuthor);
  entry.set_message("Reindex");
  entry.set_unix_micros(absl::ToUnixMicros(absl::Now()));

  const auto overlay = std::make_shared<model::Overlay>();
  edit::Change change{.overlay = overlay};
  storage::Commit commit{.resets_items = true};
  Recount recount;
  ASSIGN_OR_RETURN(const std::vector<model::Id> ids, StoredIds(store, head));
  for (const model::Id& id : ids) {
    ASSIGN_OR_RETURN(const BlockPtr stored, snapshot.Block(id));
    if (!stored) {
      return model::Error(v1::ERROR_REASON_DAMAGED, "the records of ", id,
                          " have no header; restore the store from a backup");
    }
    ASSIGN_OR_RETURN(const BlockPtr block, Mend(snapshot, stored, change.records));
    if (block != stored) overlay->blocks[id] = block;
    recount.Add(*block);
    ASSIGN_OR_RETURN(std::optional<storage::Item> item,
                     block == stored
                         ? ItemFromLog(store, snapshot, block)
                         : ItemOf(snapshot, block, static_cast<double>(entry.unix_micros())));
    if (item) commit.items.push_back({id, std::move(item)});
  }
  ASSIGN_OR_RETURN(Recount::Differences differences, std::move(recount).Compare(store, snapshot));
  overlay->index = std::move(differences.index);
  for (const auto& [id, count] : differences.counts) change.user_counts[id] = count.counted;
  StoredSource::Encode(change, commit);

  History history(store, head);
  ASSIGN_OR_RETURN(const records::UndoState undo_state, history.UndoStateOf(kAuthor));
  history.Append(std::move(entry), "", undo_state, commit);
  RETURN_IF_ERROR(store.Append(head, {&commit, 1}));
  return ReindexReport{head + 1, commit.items.size(), overlay->index.size(),
                       change.user_counts.size()};
}

absl::StatusOr<ReindexReport> Reindex(const StoreAddress& address) {
  RETURN_IF_ERROR(address.CheckExists());
  ASSIGN_OR_RETURN(const std::unique_ptr<storage::Store> store, address.Open());
  return Reindex(*store);
}

}  // namespace pegbar::library
