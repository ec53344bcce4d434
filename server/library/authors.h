#ifndef PEGBAR_SERVER_LIBRARY_AUTHORS_H_
#define PEGBAR_SERVER_LIBRARY_AUTHORS_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "server/library/reader.h"
#include "server/tools/explain.h"
#include "server/tools/part_diff.h"

// Who made what a diff or an explanation shows, from the log.

namespace pegbar::library {

// The revision whose data-blocks a snapshot shows beneath any draft: for a version, the one that
// published it. Nothing for a frozen state that is no version. Of versions with equal contents,
// it takes the one with that `number`, or else the newest.
absl::StatusOr<std::optional<model::Revision>> RevisionShownBy(const Reader& reader,
                                                               const model::Snapshot& snapshot,
                                                               int number = 0);

// Credits the parts to the commits between two revisions, in either order. Those of `unrelated` go
// to the last commit up to `after`. Returns the newest 100 of the commits.
absl::StatusOr<std::vector<v1::HistoryEntry>> Credit(const Reader& reader,
                                                     std::optional<model::Revision> before,
                                                     model::Revision after,
                                                     const model::Id& unrelated,
                                                     std::vector<tools::ChangedPart>& parts);

absl::Status Credit(const Reader& reader, tools::Explanation& explanation);

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_AUTHORS_H_
