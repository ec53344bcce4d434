#ifndef PEGBAR_SERVER_LIBRARY_LOG_ENTRIES_H_
#define PEGBAR_SERVER_LIBRARY_LOG_ENTRIES_H_

#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "pegbar/v1/history.pb.h"
#include "server/edit/transaction.h"
#include "storage/store.h"

// What the log says of a commit, and what of that a caller gets to see.

namespace pegbar::library {

absl::StatusOr<records::LogEntry> ParseEntry(const storage::LogEntry& stored);

// Lists in `entry` what a change to `before` did, and files `commit` under those libraries.
absl::Status NoteChanged(const model::Snapshot& before, const edit::Change& change,
                         records::LogEntry& entry, storage::Commit& commit);

// What the commit did as far as `wanted` and `access` take it in. A move across that border is a
// creation or a deletion.
std::vector<records::Changed> ChangedWithin(
    const records::LogEntry& entry, const model::Access& access,
    absl::FunctionRef<bool(const v1::DataBlockName&)> wanted);

// The commit, with `changed` from ChangedWithin.
v1::HistoryEntry ToMessage(model::Revision revision, const records::LogEntry& entry,
                           const model::Access& access,
                           const std::vector<records::Changed>& changed);

// Likewise with all that `access` sees. Nothing if that is none of it.
std::optional<v1::HistoryEntry> ToMessage(model::Revision revision, const records::LogEntry& entry,
                                          const model::Access& access);

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_LOG_ENTRIES_H_
