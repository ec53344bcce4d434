#ifndef PEGBAR_SERVER_EDIT_STRIP_REVIEW_H_
#define PEGBAR_SERVER_EDIT_STRIP_REVIEW_H_

#include "pegbar/v1/edit.pb.h"
#include "server/edit/transaction.h"
#include "server/model/lookup.h"

// Holds a strip's settings against what it plays.

namespace pegbar::edit {

// Refuses a joint that no slot has. For travel without a joint, it names the one that travels if
// that is not the main root.
absl::Status ResolvePlacement(const model::Referent& animation, v1::Strip& strip);

// Warns of what is probably a slip in a strip that has been written. If it `binds_anew`, the result
// gets the report.
absl::Status ReviewStrip(Transaction& transaction, const model::Id& id, const v1::Strip& strip,
                         bool binds_anew, v1::EditResult& result);

// Warns if a strip keeps its source range though its new source has other frames than the old.
absl::Status WarnOfKeptRange(Transaction& transaction, const model::DataBlock& animation,
                             const v1::Strip& old, const v1::Strip& strip);

}  // namespace pegbar::edit

#endif  // PEGBAR_SERVER_EDIT_STRIP_REVIEW_H_
