#ifndef PEGBAR_SERVER_TOOLS_MOTION_BODY_H_
#define PEGBAR_SERVER_TOOLS_MOTION_BODY_H_

#include <string>
#include <string_view>
#include <vector>

#include "server/eval/binding.h"
#include "server/model/path.h"
#include "server/solve/kinematics.h"

namespace pegbar::tools {

// What a slot moves. Joint 0 is its own transform, which has no name, and the skeleton's follow.
struct Body {
  // The skeleton may be null.
  static Body Of(const eval::Skeleton& skeleton);

  eval::Skeleton skeleton;
  solve::Hierarchy hierarchy;
  std::vector<std::string> names;
  std::vector<v1::RotationMode> rotation_modes;
  Eigen::Vector3d up = Eigen::Vector3d::UnitY();
  double meters_per_unit = 0;  // 0 if it is unknown.

  int size() const { return hierarchy.size(); }
  // An empty name is its own transform. The error lists the joints that there are.
  absl::StatusOr<int> Find(const std::string& joint) const;
  std::string PathOf(int joint, model::Role role) const;
  // For messages: `joint "hand"`.
  std::string Describe(int joint) const;
  // Fails with INVALID_VALUE, saying what a skeleton is needed for.
  absl::Status NeedSkeleton(std::string_view purpose) const;

  // The longest way along its bones, which for a person is a little over their height, whatever the
  // pose. 1 if it has no extent.
  double Span(const solve::Pose& pose) const;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_BODY_H_
