#ifndef PEGBAR_SERVER_EDIT_INVERSE_H_
#define PEGBAR_SERVER_EDIT_INVERSE_H_

#include "absl/status/status.h"
#include "server/edit/transaction.h"

namespace pegbar::edit {

// Takes back the commit that led from `before` to `after` with that footprint, whatever its edits
// were. The caller has checked that nothing since overlaps the footprint.
//
// A record that has not changed since gets its old bytes back. In one that has, only the fields
// and keys of the footprint are restored, and handles are recalculated. A Skeleton that came
// with other data-blocks stays if something else now uses it.
absl::Status ApplyInverse(Transaction& transaction, const Footprint& footprint,
                          const model::Snapshot& before, const model::Snapshot& after);

}  // namespace pegbar::edit

#endif  // PEGBAR_SERVER_EDIT_INVERSE_H_
