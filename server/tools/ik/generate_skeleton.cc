#include <algorithm>

#include "server/model/limits.h"
#include "server/solve/point_spline.h"
#include "server/solve/turn_between.h"
#include "server/tools/ik/points.h"
#include "server/tools/planners.h"

namespace pegbar::tools {
namespace {

using Eigen::Vector3d;

// The ends of `count` equal stretches of a polyline, in which no point repeats the one before.
std::vector<Vector3d> Divide(const std::vector<Vector3d>& points, int count) {
  const std::vector<double> lengths = solve::LengthsAlong(points);
  std::vector<Vector3d> ends = {points.front()};
  size_t after = 1;
  for (int i = 1; i < count; ++i) {
    const double way = lengths.back() * i / count;
    while (lengths[after] < way) ++after;
    const double share = (way - lengths[after - 1]) / (lengths[after] - lengths[after - 1]);
    ends.emplace_back(points[after - 1] + share * (points[after] - points[after - 1]));
  }
  ends.push_back(points.back());
  return ends;
}

// The shape is in the offsets, so that a key without a rotation shows the line. Each bone turns
// from its parent by the shortest arc, and so the chain has no twist.
void AddBones(const std::vector<Vector3d>& ends, const std::string& prefix,
              v1::Skeleton& skeleton) {
  Eigen::Quaterniond parent = Eigen::Quaterniond::Identity();
  Vector3d location = ends[0];
  for (int i = 0; i + 1 < std::ssize(ends); ++i) {
    const Vector3d bone = ends[i + 1] - ends[i];
    const Eigen::Quaterniond turn =
        solve::TurnBetween(Vector3d::UnitY(), parent.conjugate() * bone);
    const Eigen::Isometry3d offset = Eigen::Translation3d(location) * turn;
    v1::Joint& joint = *skeleton.add_joints();
    joint.set_name(absl::StrCat(prefix, ".", absl::Dec(i + 1, absl::kZeroPad3)));
    if (i > 0) joint.set_parent(i - 1);
    for (int cell = 0; cell < 12; ++cell)
      joint.add_offset(static_cast<float>(offset(cell / 4, cell % 4)));
    location = bone.norm() * Vector3d::UnitY();
    for (const double number : location) joint.add_tip(static_cast<float>(number));
    parent = (parent * turn).normalized();
  }
}

}  // namespace

Planned MakePlan(const model::Snapshot& /*snapshot*/, const v1::GenerateSkeleton& tool) {
  ASSIGN_OR_RETURN(std::vector<Vector3d> points, PointsFrom(tool.points(), "the line"));
  RETURN_IF_ERROR(CheckWithin(tool.bone_count(), 0, model::kMaxJoints, "the count of bones"));
  points.erase(std::ranges::unique(points).begin(), points.end());
  if (points.size() < 2 || solve::LengthsAlong(points).back() < 1e-30)
    return model::InvalidValue("the line needs at least two different points");
  if (tool.bone_count() > 0) points = Divide(points, tool.bone_count());
  if (const auto same = std::ranges::adjacent_find(points); same != points.end()) {
    return model::InvalidValue("bone ", same - points.begin() + 1,
                               " would have no length, as the line comes back to its start; "
                               "ask for more bones");
  }

  Plan plan;
  v1::DataBlock& block = *plan.edits.Add()->mutable_create_data_block()->mutable_data_block();
  block.set_id(tool.id());
  block.set_name(tool.name());
  v1::Skeleton& skeleton = *block.mutable_skeleton();
  skeleton.set_meters_per_unit(tool.meters_per_unit());
  skeleton.set_up_axis(tool.up_axis());
  AddBones(points, tool.prefix().empty() ? "bone" : tool.prefix(), skeleton);
  return plan;
}

}  // namespace pegbar::tools
