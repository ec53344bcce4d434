#include "server/library/commit_group.h"

#include <google/protobuf/util/time_util.h>

#include "absl/time/clock.h"
#include "server/edit/inverse.h"
#include "server/library/key_spaces.h"
#include "server/model/error.h"
#include "server/model/libraries.h"

namespace pegbar::library {

using model::Revision;
using model::Snapshot;

CommitGroup::CommitGroup(storage::Store& store, StoredSource& source, Revision head)
    : store_(store), source_(source), stored_(source, head), history_(store, head), items_(store) {}

absl::StatusOr<Snapshot> CommitGroup::SnapshotAt(Revision revision) const {
  if (revision <= stored_.revision() || revision > head()) return stored_.At(revision);
  return stored_.With(changes_[revision - stored_.revision() - 1].overlay);
}

absl::Status CommitGroup::Revert(const Proposal& proposal, edit::Transaction& transaction,
                                 records::LogEntry& entry, records::UndoState& undo_state) const {
  const bool undo = proposal.kind == Proposal::Kind::kUndo;
  const Revision target = undo ? undo_state.undo() : undo_state.redo();
  if (target == 0) {
    return model::Error(v1::ERROR_REASON_HISTORY_EMPTY, model::Quoted(proposal.author),
                        " has nothing to ", undo ? "undo" : "redo");
  }
  ASSIGN_OR_RETURN(const records::LogEntry reverted, history_.Entry(target));
  entry.set_reverts(target);
  entry.set_message(reverted.message());
  const records::UndoState& beneath = reverted.undo_state_before();
  undo_state.set_undo(undo ? beneath.undo() : head() + 1);
  undo_state.set_redo(undo ? head() + 1 : beneath.redo());

  RETURN_IF_ERROR(
      history_.CheckUntouchedSince(target, reverted.footprint(), transaction.snapshot()));
  ASSIGN_OR_RETURN(const Snapshot before, SnapshotAt(target - 1));
  ASSIGN_OR_RETURN(const Snapshot after, SnapshotAt(target));
  return edit::ApplyInverse(transaction, reverted.footprint(), before, after);
}

absl::StatusOr<std::string> CommitGroup::Add(const Proposal& proposal) {
  ASSIGN_OR_RETURN(const auto earlier, history_.FindRequest(proposal.author, proposal.request_id));
  if (earlier && earlier->request_digest() == proposal.request_digest) return earlier->reply();
  if (earlier) {
    return model::Error(v1::ERROR_REASON_REQUEST_ID_REUSED, "the request id ",
                        model::Quoted(proposal.request_id),
                        " was used for a different request; give each request its own");
  }
  records::LogEntry entry;
  entry.set_author(proposal.author);
  entry.set_message(proposal.message);
  entry.set_unix_micros(absl::ToUnixMicros(absl::Now()));
  ASSIGN_OR_RETURN(records::UndoState undo_state, history_.UndoStateOf(proposal.author));
  *entry.mutable_undo_state_before() = undo_state;

  ASSIGN_OR_RETURN(const Snapshot at_head, SnapshotAt(head()));
  edit::Transaction transaction(
      at_head.In(proposal.library.value_or(at_head.library())),
      {head() + 1, proposal.author,
       google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(entry.unix_micros())});
  if (proposal.library) transaction.ConfineToLibrary();
  absl::Status applied;
  if (proposal.kind == Proposal::Kind::kEdits) {
    undo_state.set_undo(head() + 1);
    undo_state.set_redo(0);
    applied = proposal.apply(transaction);
  } else {
    applied = Revert(proposal, transaction, entry, undo_state);
  }
  // The commit may have made its working library, or deleted it.
  if (!model::FindLibrary(at_head, transaction.snapshot().library()).ok()) {
    RETURN_IF_ERROR(model::FindLibrary(transaction.snapshot(), {}).status());
  }
  absl::StatusOr<edit::Change> change = applied.ok() ? std::move(transaction).Finish() : applied;
  if (!change.ok() && entry.reverts() == 0) return change.status();
  if (!change.ok()) {
    return model::WithContext(
        change.status(), proposal.kind == Proposal::Kind::kUndo
                             ? model::Text("revision ", entry.reverts(), " cannot be taken back")
                             : "the change cannot be redone");
  }
  if (proposal.base_revision) {
    RETURN_IF_ERROR(SnapshotAt(*proposal.base_revision).status());
    RETURN_IF_ERROR(
        history_.CheckUntouchedSince(*proposal.base_revision, change->footprint, at_head));
  }

  ASSIGN_OR_RETURN(auto items, items_.Add(at_head, *change, entry.unix_micros()));
  std::string reply = proposal.reply({head() + 1, entry.reverts(), entry.message()});
  *entry.mutable_footprint() = std::move(change->footprint);
  if (!proposal.request_id.empty()) {
    entry.set_request_digest(proposal.request_digest);
    entry.set_reply(reply);
  }
  storage::Commit& commit = commits_.emplace_back();
  StoredSource::Encode(*change, commit);
  commit.items = std::move(items);
  if (head() == 0) commit.writes.push_back({std::string(kIndexedKey), ""});
  history_.Append(std::move(entry), proposal.request_id, undo_state, commit);
  changes_.push_back(*std::move(change));
  return reply;
}

absl::Status CommitGroup::Store() {
  if (commits_.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(store_.Append(stored_.revision(), commits_));
  Revision revision = stored_.revision();
  for (const edit::Change& change : changes_) source_.Remember(change, ++revision);
  return absl::OkStatus();
}

std::vector<model::Id> CommitGroup::ChangedBlocks() const {
  std::vector<model::Id> blocks;
  for (const storage::Commit& commit : commits_) {
    blocks.insert(blocks.end(), commit.scopes.begin(), commit.scopes.end());
  }
  return blocks;
}

}  // namespace pegbar::library
