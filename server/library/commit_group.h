#ifndef PEGBAR_SERVER_LIBRARY_COMMIT_GROUP_H_
#define PEGBAR_SERVER_LIBRARY_COMMIT_GROUP_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/library/history.h"
#include "server/library/item_keeper.h"
#include "server/library/proposal.h"
#include "server/library/stored_source.h"

namespace pegbar::library {

class Locks;

// Commits that reach the disk together. Each has its own revision and sees those before it.
class CommitGroup {
 public:
  CommitGroup(storage::Store& store, StoredSource& source, model::Revision head,
              const Locks* locks = nullptr);

  // The reply that the proposal gets once the group is stored. One that fails leaves no trace.
  absl::StatusOr<std::string> Add(const Proposal& proposal);

  // Makes the commits durable, and then known to the source.
  absl::Status Store();

  model::Revision head() const { return history_.head(); }
  bool empty() const { return commits_.empty(); }
  // Of one of its commits.
  const records::LogEntry& EntryOf(model::Revision revision) const {
    return history_.Pending(revision);
  }
  // The data-blocks that the commits changed. May repeat some.
  std::vector<model::Id> ChangedBlocks() const;

 private:
  absl::StatusOr<model::Snapshot> SnapshotAt(model::Revision revision) const;
  // Sets the message and kind, and what it takes back. Moves the author's stacks on.
  absl::Status Step(const Proposal& proposal, records::LogEntry& entry,
                    records::UndoState& undo_state) const;
  absl::Status Revert(model::Revision target, edit::Transaction& transaction) const;
  absl::StatusOr<edit::Change> Make(const Proposal& proposal, const model::Snapshot& at_head,
                                    const records::LogEntry& entry) const;

  storage::Store& store_;
  StoredSource& source_;
  const Locks* const locks_;
  const model::Snapshot stored_;
  History history_;
  ItemKeeper items_;
  std::vector<edit::Change> changes_;
  std::vector<storage::Commit> commits_;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_COMMIT_GROUP_H_
