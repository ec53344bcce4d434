#ifndef PEGBAR_SERVER_TOOLS_TRANSFORM_CHANGE_H_
#define PEGBAR_SERVER_TOOLS_TRANSFORM_CHANGE_H_

#include "absl/status/statusor.h"
#include "pegbar/v1/tool.pb.h"
#include "server/model/path.h"
#include "server/solve/kinematics.h"

// The changes that AdjustPoses and EditProportionally make to a pose.

namespace pegbar::tools {

absl::Status CheckChange(const v1::TransformChange& change);

// Whether numbers can be added to a property of that kind.
absl::Status CheckOffset(const v1::VisibleValue& offset, const model::Path& path,
                         v1::ChannelKind kind);

// With a share of a checked change. `axes` are those, in the world, along which the transform's
// location and rotation are measured. `frame` is for the error.
absl::StatusOr<solve::Transform> Changed(solve::Transform transform,
                                         const v1::TransformChange& change, double share,
                                         const Eigen::Matrix3d& axes, double frame);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_TRANSFORM_CHANGE_H_
