#ifndef PEGBAR_SERVER_LIBRARY_HISTORY_READS_H_
#define PEGBAR_SERVER_LIBRARY_HISTORY_READS_H_

#include <string>
#include <vector>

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

// For some keys of a channel of an Animation in `snapshot`.
absl::StatusOr<v1::BlameKeysResponse> BlameKeys(const Reader& reader,
                                                const model::Snapshot& snapshot,
                                                const model::Id& animation,
                                                const model::Record& channel, model::KeySpan span);

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_HISTORY_READS_H_
