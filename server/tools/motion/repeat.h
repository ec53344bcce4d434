#ifndef PEGBAR_SERVER_TOOLS_MOTION_REPEAT_H_
#define PEGBAR_SERVER_TOOLS_MOTION_REPEAT_H_

#include <span>

#include "server/tools/motion/destination.h"

namespace pegbar::tools {

// Makes the newest layer, which has these parts of a motion that loops, go on as the motion did.
// If they do not end as they begin it covers only the motion's frames, and this returns false.
bool Repeat(const Motion& motion, std::span<const Parts> parts, Destination& destination);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_REPEAT_H_
