#ifndef PEGBAR_SERVER_LIBRARY_GHOSTS_H_
#define PEGBAR_SERVER_LIBRARY_GHOSTS_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "server/library/reader.h"
#include "server/tools/ghost_set.h"

namespace pegbar::library {

struct Ghosts {
  std::unique_ptr<tools::GhostSet> set;
  std::vector<model::Revision> revisions;  // The past ones that it shows.
  bool follows_team = false;               // It asks for a shared draft.
  bool has_draft = false;                  // Of a series, or a shared one.
  model::Digest shared_drafts;             // Of those that it shows.
};

// Finds the state of each series. `drafted` is `committed` with the call's draft. The reader must
// outlive the set. If `lenient`, what keeps one series from being shown is only its problem.
absl::StatusOr<Ghosts> FindGhosts(const Reader& reader, const model::Snapshot& committed,
                                  const model::Snapshot& drafted, const v1::GhostQuery& query,
                                  bool lenient = false);

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_GHOSTS_H_
