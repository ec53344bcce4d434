#ifndef PEGBAR_SERVER_TOOLS_CLIPS_TRAVEL_HANDOVER_H_
#define PEGBAR_SERVER_TOOLS_CLIPS_TRAVEL_HANDOVER_H_

#include "server/edit/apply.h"
#include "server/tools/motion/source.h"

namespace pegbar::tools {

// For edits that move a loop's travel to `traveller` by overwriting. Adds those that make it add up
// there from cycle to cycle, and fails with UNSOLVABLE if `watched` would still not go where it
// went.
absl::Status HandOverTravel(const MotionSource& source, int watched, int traveller,
                            edit::Edits& edits);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_CLIPS_TRAVEL_HANDOVER_H_
