#ifndef PEGBAR_SERVER_EDIT_LIBRARY_RULES_H_
#define PEGBAR_SERVER_EDIT_LIBRARY_RULES_H_

#include "absl/status/status.h"
#include "server/model/snapshot.h"

// The rules of consistency.h that are about libraries, references and versions.

namespace pegbar::edit {

// Its target is there, of the right type, and has the version that is meant.
absl::Status CheckReferences(const model::Snapshot& snapshot, const model::DataBlock& block,
                             const model::Record& record);

// No reference to the data-block is left without its version.
absl::Status CheckVersionsSuffice(const model::Snapshot& snapshot, const model::DataBlock& block);

// Nothing uses a data-block that is gone. If it was `released`, versions and pins may keep it.
absl::Status CheckUnused(const model::Snapshot& snapshot, const model::DataBlock& deleted,
                         bool released);

// Its name is its own, and its library may hold it.
absl::Status CheckPlace(const model::Snapshot& snapshot, const model::DataBlock& block);

// For a change to a library's entry, or to one of the trash. Either may be null.
absl::Status CheckEntry(const model::Snapshot& snapshot, const model::DataBlock* before,
                        const model::DataBlock* after);

}  // namespace pegbar::edit

#endif  // PEGBAR_SERVER_EDIT_LIBRARY_RULES_H_
