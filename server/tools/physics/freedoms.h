#ifndef PEGBAR_SERVER_TOOLS_PHYSICS_FREEDOMS_H_
#define PEGBAR_SERVER_TOOLS_PHYSICS_FREEDOMS_H_

#include <span>
#include <vector>

#include "server/solve/puppet.h"
#include "server/tools/motion/motion.h"

namespace pegbar::tools {

// The joints that adapting a motion may turn, by joint: those of the trunk and limbs that the
// selector takes in. In a body without known parts, those above the feet come first, and then those
// that carry most. The feet hang from the carrier.
std::vector<solve::Freedom> FreedomsOf(const Motion& motion, int carrier,
                                       std::span<const int> feet);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_PHYSICS_FREEDOMS_H_
