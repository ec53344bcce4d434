#ifndef PEGBAR_SERVER_MODEL_FOLLOW_H_
#define PEGBAR_SERVER_MODEL_FOLLOW_H_

#include <string>

#include "absl/status/statusor.h"
#include "server/model/snapshot.h"

// From a reference to what it means.

namespace pegbar::model {

// The version that a reference to a numbered or the latest one means. Null if there is none.
RecordPtr VersionFor(const DataBlock& block, const v1::Reference& reference);

// The number of its newest version, or 0.
int NewestVersion(const DataBlock& block);

// What a pin to a revision or state holds, whatever has become of its target since.
absl::StatusOr<Referent> FollowPin(const Snapshot& snapshot, const v1::Reference& reference);

// The data-block as it is stored. A placeholder is itself, whatever the reference's `when`.
absl::StatusOr<Referent> FollowToStored(const Snapshot& snapshot, const v1::Reference& reference);

// An override with what it takes from its source filled in. Any other as it is.
absl::StatusOr<Referent> ResolveOverride(Referent stored);

// The data-block as it plays: both of the above.
absl::StatusOr<Referent> Follow(const Snapshot& snapshot, const v1::Reference& reference);

// A reference that resolves in `inner`, written so that it means the same in `outer`, from which
// `inner` was reached.
absl::StatusOr<v1::Reference> Rebase(const Snapshot& outer, const Snapshot& inner,
                                     v1::Reference reference);

// For a warning or an error: that a placeholder stands for it.
std::string DescribeAbsence(const DataBlock& placeholder);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_FOLLOW_H_
