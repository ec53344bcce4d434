#include <algorithm>
#include <cmath>

#include "server/model/cancellation.h"
#include "server/model/check.h"
#include "server/model/limits.h"
#include "server/solve/rotation.h"
#include "server/tools/motion/kept_curves.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"
#include "server/tools/planners.h"
#include "server/tools/transform_change.h"

namespace pegbar::tools {
namespace {

using model::Quoted;
using model::Role;

// In a clip that ends as it begins, the falloff goes on across the seam.
absl::StatusOr<std::vector<double>> WeightsOf(const v1::EditProportionally& tool,
                                              const Motion& motion) {
  ASSIGN_OR_RETURN(std::vector<double> weights,
                   FalloffWeights(tool.falloff(), tool.frame(), motion));
  if (!motion.closed) return weights;
  const double length = motion.frames.back() - motion.frames.front();
  Motion cycles{.frames_per_second = motion.frames_per_second};
  for (const double shift : {-length, 0.0, length}) {
    for (const double frame : motion.frames) cycles.frames.push_back(frame + shift);
  }
  ASSIGN_OR_RETURN(const std::vector<double> all,
                   FalloffWeights(tool.falloff(), tool.frame(), cycles));
  for (size_t i = 0; i < all.size(); ++i)
    weights[i % weights.size()] = std::max(weights[i % weights.size()], all[i]);
  weights.front() = weights.back() = std::max(weights.front(), weights.back());
  return weights;
}

absl::Status AddChanges(const v1::EditProportionally& tool, std::span<const double> weights,
                        Motion& motion) {
  const std::vector<solve::Pose> old = motion.poses;
  for (const v1::TransformChange& change : tool.transforms()) {
    RETURN_IF_ERROR(model::CheckCancelled());
    RETURN_IF_ERROR(CheckChange(change));
    ASSIGN_OR_RETURN(const int joint, motion.body->Find(change.joint()));
    for (int i = 0; i < motion.size(); ++i) {
      if (weights[i] == 0) continue;
      const Eigen::Matrix3d axes = motion.hierarchy().SpaceOf(old[i], joint).linear();
      solve::Transform& now = motion.poses[i][joint];
      ASSIGN_OR_RETURN(now, Changed(now, change, weights[i], axes, motion.frames[i]));
    }
  }
  return absl::OkStatus();
}

// `added` is [sample, component].
void AddToJoint(int joint, Role role, const Eigen::MatrixXd& added, Motion& motion) {
  RotationForm form = motion.forms[joint];
  form.role = role;
  Eigen::MatrixXd numbers = added;
  if (model::IsRotation(role)) numbers += RotationNumbers(motion, joint, form);
  for (int i = 0; i < motion.size(); ++i) {
    solve::Transform& now = motion.poses[i][joint];
    const Eigen::VectorXd row = numbers.row(i);
    if (role == Role::kLocation) now.location += row;
    if (role == Role::kScale) now.scale += row;
    if (role == Role::kEuler) now.rotation = solve::FromEuler(row, form.order);
    if (role == Role::kAxisAngle) now.rotation = solve::FromAxisAngle(row);
  }
  if (role == Role::kEuler) motion.forms[joint].first_angles = numbers.row(0);
}

absl::Status CheckRoomFor(int components, const Motion& motion) {
  constexpr double kNumbersInTransform = 10;
  double numbers = components;
  for (const PropertyTrack& track : motion.properties)
    numbers += static_cast<double>(track.values.cols());
  return CheckMotionSize(Body::Of({}), motion.size() * numbers / kNumbersInTransform);
}

// A property that nothing animates starts from 0, or as a scale from 1.
PropertyTrack& TrackFor(const model::Path& path, int width, Motion& motion) {
  PropertyTrack* found = motion.Track(path.property);
  if (found) return *found;
  PropertyTrack& track = motion.properties.emplace_back(PropertyTrack{path.property});
  track.values.setConstant(motion.size(), std::max(width, model::WidthOf(path.role)),
                           path.role == Role::kScale ? 1 : 0);
  return track;
}

absl::Status AddOffset(const v1::VisibleValue& offset, std::span<const double> weights,
                       Motion& motion) {
  ASSIGN_OR_RETURN(const model::Path path, model::ParsePath(offset.path()));
  const std::string name = Quoted(offset.path());
  RETURN_IF_ERROR(model::CheckFinite(offset.numbers(), "the offset of " + name));
  if (path.property.starts_with("layer.") || path.property.starts_with("strip."))
    return model::InvalidValue(name, " is a setting, which nothing mixes; set a plain key");
  if (path.moves_joint && motion.body->skeleton)
    RETURN_IF_ERROR(motion.body->Find(path.joint).status());
  const int first = path.index.value_or(0);
  const int count = offset.numbers_size();
  if (first + count > model::kMaxComponents)
    return model::LimitExceeded(name, " may have at most ", model::kMaxComponents, " components");
  const int joint = JointMovedBy(*motion.body, path);
  if (joint < 0) RETURN_IF_ERROR(CheckRoomFor(first + count, motion));
  PropertyTrack* track = joint < 0 ? &TrackFor(path, first + count, motion) : nullptr;
  RETURN_IF_ERROR(CheckOffset(offset, path, track ? track->kind : v1::CHANNEL_KIND_UNSPECIFIED));
  const int width = track ? static_cast<int>(track->values.cols()) : model::WidthOf(path.role);
  if (count == 0 || count != (path.index ? 1 : width) || first >= width) {
    return model::InvalidValue("the offset of ", name, " has ", count, " numbers, and ",
                               Quoted(path.property), " has ", width,
                               "; give one for each, or one with an index such as [0]");
  }
  Eigen::MatrixXd added = Eigen::MatrixXd::Zero(motion.size(), width);
  for (int i = 0; i < motion.size(); ++i) {
    for (int c = 0; c < count; ++c) added(i, first + c) = weights[i] * offset.numbers(c);
  }
  if (!track) {
    AddToJoint(joint, path.role, added, motion);
  } else {
    track->values += track->is_discrete() ? added.array().round().matrix() : added;
  }
  return absl::OkStatus();
}

// When overwriting, only the keys within the falloff need go.
absl::StatusOr<v1::ToolScope> Narrowed(const model::Snapshot& snapshot,
                                       const v1::EditProportionally& tool) {
  v1::ToolScope scope = tool.scope();
  if (!scope.overwrite()) return scope;
  ASSIGN_OR_RETURN(const MotionSource source,
                   MotionSource::Open(snapshot, scope, {.one_slot = true}));
  ASSIGN_OR_RETURN(const Motion motion, source.Read(*source.slots().front()));
  ASSIGN_OR_RETURN(const std::vector<double> weights, WeightsOf(tool, motion));
  if (motion.closed && weights.front() > 0) return scope;
  int first = motion.NearestSample(tool.frame());
  int last = first;
  while (first > 0 && weights[first] > 0) --first;
  while (last + 1 < motion.size() && weights[last] > 0) ++last;
  if (motion.frames[last] - motion.frames[first] < 2) return scope;
  scope.clear_named_range();
  scope.mutable_range()->set_start(motion.frames[first]);
  scope.mutable_range()->set_end(motion.frames[last]);
  return scope;
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::EditProportionally& tool) {
  if (tool.transforms().empty() && tool.offsets().empty())
    return model::InvalidValue("there is nothing to change; give transforms or offsets");
  ASSIGN_OR_RETURN(const v1::ToolScope scope, Narrowed(snapshot, tool));
  const auto change = [&](Motion& motion, Plan&) -> absl::Status {
    ASSIGN_OR_RETURN(const std::vector<double> weights, WeightsOf(tool, motion));
    RETURN_IF_ERROR(AddChanges(tool, weights, motion));
    for (const v1::VisibleValue& offset : tool.offsets()) {
      RETURN_IF_ERROR(model::CheckCancelled());
      RETURN_IF_ERROR(AddOffset(offset, weights, motion));
    }
    return absl::OkStatus();
  };
  return ChangeMotion(snapshot, scope, "Proportional edit", {.one_slot = true}, change);
}

}  // namespace pegbar::tools
