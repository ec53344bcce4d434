#ifndef PEGBAR_SERVER_TOOLS_MOTION_APPARENT_UP_H_
#define PEGBAR_SERVER_TOOLS_MOTION_APPARENT_UP_H_

#include "server/tools/motion/motion.h"

namespace pegbar::tools {

// The skeleton's up axis. If it declares none, and its legs hang along another than Y both at rest
// and in the motion, that one.
Eigen::Vector3d ApparentUp(const Motion& motion);

// The axis, or its opposite, that is nearest to a direction.
Eigen::Vector3d NearestAxis(const Eigen::Vector3d& direction);

// "X", "Y" or "Z".
const char* NameOfAxis(const Eigen::Vector3d& axis);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_APPARENT_UP_H_
