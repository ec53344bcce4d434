#include "server/library/commit_group.h"

#include <google/protobuf/util/time_util.h>

#include "absl/time/clock.h"
#include "server/edit/inverse.h"
#include "server/library/locks.h"
#include "server/library/log_entries.h"
#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/model/libraries.h"

namespace pegbar::library {

using model::Revision;
using model::Snapshot;

namespace {

absl::Status CannotRevert(Proposal::Kind kind, Revision target, const absl::Status& cause) {
  if (kind == Proposal::Kind::kRedo)
    return model::WithContext(cause, "the change cannot be redone");
  const bool lasts = absl::IsAborted(cause) || absl::IsOutOfRange(cause);
  return model::Error(model::ReasonOf(cause), "revision ", target,
                      " cannot be taken back: ", cause.message(),
                      lasts ? "; skip it to undo what lies before" : "");
}

}  // namespace

CommitGroup::CommitGroup(storage::Store& store, StoredSource& source, Revision head,
                         const Locks* locks)
    : store_(store),
      source_(source),
      locks_(locks),
      stored_(source, head),
      history_(store, head),
      items_(store) {}

absl::StatusOr<Snapshot> CommitGroup::SnapshotAt(Revision revision) const {
  if (revision <= stored_.revision() || revision > head()) return stored_.At(revision);
  return stored_.With(changes_[revision - stored_.revision() - 1].overlay);
}

absl::Status CommitGroup::Step(const Proposal& proposal, records::LogEntry& entry,
                               records::UndoState& undo_state) const {
  using enum Proposal::Kind;
  entry.set_kind(v1::COMMIT_KIND_EDIT);
  if (proposal.kind == kEdits) {
    entry.set_message(proposal.message);
    undo_state.set_undo(head() + 1);
    undo_state.set_redo(0);
    return absl::OkStatus();
  }
  const bool redo = proposal.kind == kRedo;
  const Revision target = redo ? undo_state.redo() : undo_state.undo();
  if (target == 0) {
    return model::Error(v1::ERROR_REASON_HISTORY_EMPTY, model::Quoted(proposal.author),
                        " has nothing to ", redo ? "redo" : "undo");
  }
  ASSIGN_OR_RETURN(const records::LogEntry reverted, history_.Entry(target));
  const records::UndoState& beneath = reverted.undo_state_before();
  undo_state.set_undo(redo ? head() + 1 : beneath.undo());
  undo_state.set_redo(redo ? beneath.redo() : head() + 1);
  if (proposal.kind == kSkip) {
    undo_state.set_redo(0);
    entry.set_message(model::Text("Leave revision ", target, " standing"));
    return absl::OkStatus();
  }
  entry.set_kind(redo ? v1::COMMIT_KIND_REDO : v1::COMMIT_KIND_UNDO);
  entry.set_reverts(target);
  entry.set_message(reverted.message());
  return absl::OkStatus();
}

absl::Status CommitGroup::Revert(Revision target, edit::Transaction& transaction) const {
  ASSIGN_OR_RETURN(const records::LogEntry reverted, history_.Entry(target));
  // First, since a conflict would tell of what may have moved out of the author's reach.
  for (const records::Changed& changed : reverted.changed()) {
    ASSIGN_OR_RETURN(const model::BlockPtr block,
                     transaction.snapshot().Unveiled().Block(changed.name().id()));
    if (block) RETURN_IF_ERROR(transaction.Authorize(*block));
  }
  RETURN_IF_ERROR(
      history_.CheckUntouchedSince(target, reverted.footprint(), transaction.snapshot()));
  ASSIGN_OR_RETURN(const Snapshot before, SnapshotAt(target - 1));
  ASSIGN_OR_RETURN(const Snapshot after, SnapshotAt(target));
  return edit::ApplyInverse(transaction, reverted.footprint(), before, after);
}

absl::StatusOr<edit::Change> CommitGroup::Make(const Proposal& proposal, const Snapshot& at_head,
                                               const records::LogEntry& entry) const {
  const Snapshot seen =
      at_head.SeenBy(proposal.access).In(proposal.library.value_or(at_head.library()));
  edit::Transaction transaction(
      seen, {head() + 1, proposal.author,
             google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(entry.unix_micros())});
  if (proposal.library) transaction.ConfineToLibrary();
  absl::Status applied;
  if (proposal.kind == Proposal::Kind::kEdits) applied = proposal.apply(transaction);
  if (entry.reverts() != 0) applied = Revert(entry.reverts(), transaction);
  // The commit may have made its working library, or deleted it.
  if (!model::FindLibrary(seen, {}).ok()) {
    RETURN_IF_ERROR(model::FindLibrary(transaction.snapshot(), {}).status());
  }
  RETURN_IF_ERROR(applied);
  ASSIGN_OR_RETURN(edit::Change change, std::move(transaction).Finish());
  if (locks_) {
    RETURN_IF_ERROR(
        locks_->Check(seen, change, proposal.author, absl::FromUnixMicros(entry.unix_micros())));
  }
  if (!proposal.base_revision) return change;
  if (*proposal.base_revision < 0 || *proposal.base_revision > head())
    return stored_.CheckReached(*proposal.base_revision);
  RETURN_IF_ERROR(history_.CheckUntouchedSince(*proposal.base_revision, change.footprint, seen));
  return change;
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
  entry.set_unix_micros(absl::ToUnixMicros(absl::Now()));
  ASSIGN_OR_RETURN(records::UndoState undo_state, history_.UndoStateOf(proposal.author));
  *entry.mutable_undo_state_before() = undo_state;
  RETURN_IF_ERROR(Step(proposal, entry, undo_state));

  RETURN_IF_ERROR(model::CheckCancelled());
  ASSIGN_OR_RETURN(const Snapshot at_head, SnapshotAt(head()));
  absl::StatusOr<edit::Change> change = Make(proposal, at_head, entry);
  RETURN_IF_ERROR(model::CheckCancelled());
  if (!change.ok() && entry.reverts() == 0) return change.status();
  if (!change.ok()) return CannotRevert(proposal.kind, entry.reverts(), change.status());

  const model::Cancellation::Scope too_late(nullptr);
  Outcome outcome{head() + 1, entry.reverts(), entry.message()};
  if (proposal.kind == Proposal::Kind::kSkip) {
    outcome.reverts = entry.undo_state_before().undo();
    ASSIGN_OR_RETURN(const records::LogEntry skipped, history_.Entry(outcome.reverts));
    outcome.message = skipped.message();
  }
  storage::Commit commit;
  RETURN_IF_ERROR(NoteChanged(at_head, *change, entry, commit));
  ASSIGN_OR_RETURN(commit.items, items_.Add(at_head, *change, entry.unix_micros()));
  std::string reply = proposal.reply(outcome);
  *entry.mutable_footprint() = std::move(change->footprint);
  if (!proposal.request_id.empty()) {
    entry.set_request_digest(proposal.request_digest);
    entry.set_reply(reply);
  }
  StoredSource::Encode(*change, commit);
  history_.Append(std::move(entry), proposal.request_id, undo_state, commit);
  commits_.push_back(std::move(commit));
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
  for (const edit::Change& change : changes_) {
    for (const auto& [id, block] : change.overlay->blocks) blocks.push_back(id);
  }
  return blocks;
}

}  // namespace pegbar::library
