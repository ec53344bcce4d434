#ifndef PEGBAR_SERVER_TOOLS_MOTION_OVERWRITE_H_
#define PEGBAR_SERVER_TOOLS_MOTION_OVERWRITE_H_

#include <span>

#include "server/tools/motion/destination.h"

namespace pegbar::tools {

// Replaces the keys of these parts, and of the chosen properties, so that the stack up to the
// destination's layer shows `wanted`. It tries that out, and fails with UNSOLVABLE if it does not.
absl::Status Overwrite(const Motion& before, const Motion& wanted, std::span<const Parts> parts,
                       Destination& destination);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_OVERWRITE_H_
