#ifndef PEGBAR_SERVER_EDIT_STRIP_SETTINGS_H_
#define PEGBAR_SERVER_EDIT_STRIP_SETTINGS_H_

#include "absl/status/status.h"
#include "server/model/snapshot.h"

// Brings the settings of a strip into the form in which they are stored.

namespace pegbar::edit {

void FillDefaults(v1::Strip& strip);

// Turns the names of what it instances into ids, and its paths into their one spelling. An
// Animation strip's slots are left alone unless `pair_slots`.
absl::Status ResolveContent(const model::Snapshot& snapshot, const model::DataBlock& animation,
                            bool pair_slots, v1::Strip& strip);

// As CreateStrip.fit says. It comes before FillDefaults.
absl::Status FitNew(const model::Snapshot& snapshot, const model::DataBlock& animation,
                    v1::Strip& strip);
// As UpdateStrip.fit says.
absl::Status FitAgain(const model::Snapshot& snapshot, const model::DataBlock& animation,
                      v1::Strip& strip);

}  // namespace pegbar::edit

#endif  // PEGBAR_SERVER_EDIT_STRIP_SETTINGS_H_
