#ifndef PEGBAR_SERVER_TOOLS_MOTION_TRACK_ROTATIONS_H_
#define PEGBAR_SERVER_TOOLS_MOTION_TRACK_ROTATIONS_H_

#include <Eigen/Geometry>

#include "server/model/data_block.h"
#include "server/tools/motion/motion.h"

// The rotations of transforms that are no joints, such as controls. Their tracks hold numbers.

namespace pegbar::tools {

// How the Animation's channels write the rotation at that path.
RotationForm TrackForm(const model::DataBlock& animation, const model::Path& path);

// All zeros are no rotation, in any form.
Eigen::Quaterniond RotationIn(const RotationForm& form, const Eigen::VectorXd& numbers);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_TRACK_ROTATIONS_H_
