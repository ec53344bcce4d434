#ifndef PEGBAR_SERVER_LIBRARY_HISTORY_READS_H_
#define PEGBAR_SERVER_LIBRARY_HISTORY_READS_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "pegbar/v1/history_service.pb.h"
#include "server/library/reader.h"
#include "server/model/key_tree.h"

// Questions to the log.

namespace pegbar::library {

// Adds to `response` up to `limit` of the commits that the request wants, from `through` backwards.
// Returns the revision to go on from, or 0.
absl::StatusOr<model::Revision> ListHistory(const Reader& reader, const model::Snapshot& snapshot,
                                            const v1::ListHistoryRequest& request,
                                            model::Revision through, int64_t limit,
                                            v1::ListHistoryResponse& response);

absl::StatusOr<v1::GetUndoStateResponse> GetUndoState(const Reader& reader);

// For some keys of a channel of an Animation in `snapshot`, from the commits up to `through`. Keys
// that the Animation lacked then, as a draft's, get no revision.
absl::StatusOr<v1::BlameKeysResponse> BlameKeys(const Reader& reader,
                                                const model::Snapshot& snapshot,
                                                model::Revision through, const model::Id& animation,
                                                const model::Record& channel, model::KeySpan span);

// Calls `visit` with each commit that changed a data-block, from `through` backwards, until that
// returns false.
absl::Status VisitCommits(
    const Reader& reader, const model::Id& block, model::Revision through,
    absl::FunctionRef<absl::StatusOr<bool>(model::Revision, const records::LogEntry&)> visit);

// Without its data-blocks. Only its number, if it is hidden.
v1::HistoryEntry Outline(const Reader& reader, model::Revision revision,
                         const records::LogEntry& entry);

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_HISTORY_READS_H_
