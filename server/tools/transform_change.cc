#include "server/tools/transform_change.h"

#include <algorithm>

#include "server/model/check.h"
#include "server/solve/rotation.h"
#include "server/tools/plan.h"

namespace pegbar::tools {
namespace {

using model::Quoted;
using model::Text;

std::string Describe(const v1::TransformChange& change) {
  return change.joint().empty() ? "the object" : Text("joint ", Quoted(change.joint()));
}

Eigen::Vector3d VectorOf(const google::protobuf::RepeatedField<float>& numbers) {
  return {numbers[0], numbers[1], numbers[2]};
}

}  // namespace

absl::Status CheckChange(const v1::TransformChange& change) {
  const std::string whose = Text(" of ", Describe(change));
  RETURN_IF_ERROR(model::CheckArray(change.move(), 3, "the move" + whose));
  RETURN_IF_ERROR(model::CheckArray(change.turn(), 4, "the turn" + whose));
  RETURN_IF_ERROR(model::CheckArray(change.scale(), 3, "the scale" + whose));
  if (std::ranges::count(change.turn(), 0.0F) == 4)
    return model::InvalidValue("the turn", whose, " is all zeros; no rotation is (1, 0, 0, 0)");
  if (std::ranges::any_of(change.scale(), [](float factor) { return factor <= 0; }))
    return model::InvalidValue("the scale", whose, " needs factors above 0");
  if (change.move_size() + change.turn_size() + change.scale_size() > 0) return absl::OkStatus();
  return model::InvalidValue("the change", whose, " has no move, turn or scale");
}

absl::Status CheckOffset(const v1::VisibleValue& offset, const model::Path& path,
                         v1::ChannelKind kind) {
  if (offset.has_name() || (model::IsDiscrete(kind) && kind != v1::CHANNEL_KIND_INT))
    return model::InvalidValue("nothing can be added to ", Quoted(offset.path()),
                               "; give it a value");
  if (path.role == model::Role::kQuaternion)
    return model::InvalidValue("nothing can be added to ", Quoted(offset.path()),
                               "; turn its joint");
  return absl::OkStatus();
}

absl::StatusOr<solve::Transform> Changed(solve::Transform transform,
                                         const v1::TransformChange& change, double share,
                                         const Eigen::Matrix3d& axes, double frame) {
  const Eigen::Matrix3d to_local =
      change.in_world() ? Eigen::Matrix3d(axes.inverse()) : Eigen::Matrix3d::Identity();
  if (!to_local.allFinite()) {
    return Unsolvable(Describe(change), " is scaled to nothing at frame ", frame,
                      ", so the world's axes mean nothing to it");
  }
  if (!change.move().empty()) transform.location += share * to_local * VectorOf(change.move());
  if (!change.scale().empty())
    transform.scale.array() *= VectorOf(change.scale()).array().pow(share);
  if (change.turn().empty()) return transform;
  const auto& q = change.turn();
  Eigen::AngleAxisd turn(solve::Normalized({q[0], q[1], q[2], q[3]}));
  // In a mirrored space it goes the other way round.
  turn = {share * turn.angle() * (to_local.determinant() < 0 ? -1 : 1),
          (to_local * turn.axis()).normalized()};
  transform.rotation = change.in_world() ? turn * transform.rotation : transform.rotation * turn;
  return transform;
}

}  // namespace pegbar::tools
