#include "server/tools/motion/body.h"

#include <algorithm>

#include "server/model/address.h"
#include "server/model/error.h"
#include "server/solve/rotation.h"

namespace pegbar::tools {
namespace {

Eigen::Vector3d VectorOf(const google::protobuf::RepeatedField<float>& numbers) {
  return {numbers[0], numbers[1], numbers[2]};
}

void AddJoint(const v1::Joint& joint, int parent, Body& body) {
  solve::Hierarchy& hierarchy = body.hierarchy;
  body.names.push_back(joint.name());
  body.rotation_modes.push_back(joint.rotation_mode());
  hierarchy.parents.push_back(parent);
  Eigen::Affine3d& offset = hierarchy.offsets.emplace_back(Eigen::Affine3d::Identity());
  for (int i = 0; i < joint.offset_size(); ++i) offset(i / 4, i % 4) = joint.offset(i);
  solve::Transform& rest = hierarchy.rest.emplace_back();
  if (!joint.location().empty()) rest.location = VectorOf(joint.location());
  if (!joint.scale().empty()) rest.scale = VectorOf(joint.scale());
  if (const auto& q = joint.rotation(); !q.empty())
    rest.rotation = solve::Normalized({q[0], q[1], q[2], q[3]});
  hierarchy.tips.emplace_back();
  if (!joint.tip().empty()) hierarchy.tips.back() = VectorOf(joint.tip());
}

}  // namespace

Body Body::Of(const eval::Skeleton& skeleton) {
  Body body{.skeleton = skeleton};
  v1::Joint own;
  own.set_rotation_mode(v1::ROTATION_MODE_XYZ);
  AddJoint(own, -1, body);
  if (!skeleton) return body;
  for (const v1::Joint& joint : skeleton.joints->list)
    AddJoint(joint, joint.has_parent() ? joint.parent() + 1 : 0, body);
  const v1::Skeleton& settings = skeleton.block->settings().skeleton();
  if (settings.up_axis() != v1::UP_AXIS_UNSPECIFIED)
    body.up = Eigen::Vector3d::Unit(settings.up_axis() - v1::UP_AXIS_X);
  body.meters_per_unit = settings.meters_per_unit();
  return body;
}

absl::StatusOr<int> Body::Find(const std::string& joint) const {
  if (joint.empty()) return 0;
  RETURN_IF_ERROR(NeedSkeleton(model::Text("finding joint ", model::Quoted(joint))));
  if (skeleton.Find(joint)) return skeleton.joints->position_by_name.at(joint) + 1;
  return model::NotFound(model::Describe(*skeleton.block), " has no joint called ",
                         model::Quoted(joint), "; there are ",
                         model::ListNames({names.begin() + 1, names.end()}, joint));
}

std::string Body::PathOf(int joint, model::Role role) const {
  return model::TransformPath(joint == 0 ? "" : model::JointPath(names[joint]), role);
}

std::string Body::Describe(int joint) const {
  return joint == 0 ? "the slot's own transform"
                    : model::Text("joint ", model::Quoted(names[joint]));
}

absl::Status Body::NeedSkeleton(std::string_view purpose) const {
  if (size() > 1) return absl::OkStatus();
  return model::InvalidValue("the slot has no skeleton, and ", purpose, " needs one");
}

double Body::Span(const solve::Pose& pose) const {
  const std::vector<Eigen::Affine3d> world = hierarchy.World(pose);
  // For each joint, the longest way down from it.
  std::vector<double> reach(size());
  for (int i = 1; i < size(); ++i) {
    if (const auto& tip = hierarchy.tips[i]) reach[i] = (world[i].linear() * *tip).norm();
  }
  double span = 0;
  for (int i = size() - 1; i > 0; --i) {
    span = std::max(span, reach[i]);
    const int parent = hierarchy.parents[i];
    if (parent == 0) continue;
    // At rest, as a joint that travels has no bone of that length.
    const Eigen::Vector3d bone = hierarchy.offsets[i] * hierarchy.rest[i].location;
    const double way = reach[i] + (world[parent].linear() * bone).norm();
    span = std::max(span, reach[parent] + way);
    reach[parent] = std::max(reach[parent], way);
  }
  return span > 0 ? span : 1;
}

}  // namespace pegbar::tools
