#ifndef PEGBAR_SERVER_LIBRARY_HISTORY_H_
#define PEGBAR_SERVER_LIBRARY_HISTORY_H_

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/edit/footprint.h"
#include "server/model/snapshot.h"
#include "storage/store.h"

namespace pegbar::library {

// The log of commits and each author's undo stack: what is stored, and after it the group of
// commits being made. Not thread-safe.
class History {
 public:
  History(storage::Store& store, model::Revision stored_head)
      : store_(store), stored_head_(stored_head) {}

  model::Revision head() const { return stored_head_ + std::ssize(pending_); }

  absl::StatusOr<records::LogEntry> Entry(model::Revision revision) const;
  // One after the stored head.
  const records::LogEntry& Pending(model::Revision revision) const { return pending_.at(revision); }
  absl::StatusOr<records::UndoState> UndoStateOf(const std::string& author) const;

  // The commit that an author made with this request id.
  absl::StatusOr<std::optional<records::LogEntry>> FindRequest(const std::string& author,
                                                               const std::string& request_id) const;

  // Whether there is one up to the stored head.
  absl::StatusOr<bool> HasStored(const std::string& author, const std::string& request_id) const;

  // Fails with CONFLICT, naming who changed what in `snapshot`, if a commit after `base` overlaps
  // the footprint. Commits that have been undone again do not count.
  absl::Status CheckUntouchedSince(model::Revision base, const edit::Footprint& footprint,
                                   const model::Snapshot& snapshot) const;

  // Takes the next revision for `entry`, and adds to `commit` what stores it.
  void Append(records::LogEntry entry, const std::string& request_id,
              const records::UndoState& undo_state, storage::Commit& commit);

 private:
  using Entries = std::map<model::Revision, records::LogEntry, std::greater<>>;

  absl::StatusOr<Entries> EntriesSince(model::Revision base,
                                       const edit::Footprint& footprint) const;

  storage::Store& store_;
  const model::Revision stored_head_;
  Entries pending_;
  std::map<std::string, model::Revision> pending_requests_;
  std::map<std::string, records::UndoState> pending_undo_states_;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_HISTORY_H_
