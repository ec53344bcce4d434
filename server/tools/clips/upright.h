#ifndef PEGBAR_SERVER_TOOLS_CLIPS_UPRIGHT_H_
#define PEGBAR_SERVER_TOOLS_CLIPS_UPRIGHT_H_

#include "server/model/error.h"
#include "server/tools/motion/apparent_up.h"

namespace pegbar::tools {

// Refuses a figure whose floor would be taken for a wall.
inline absl::Status CheckUpright(const Motion& motion) {
  const Eigen::Vector3d up = ApparentUp(motion);
  if (up == motion.body->up) return absl::OkStatus();
  return model::InvalidValue("the skeleton has no up axis, and seems to stand along ",
                             NameOfAxis(up), " and not Y; set its up axis");
}

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_CLIPS_UPRIGHT_H_
