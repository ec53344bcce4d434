#include "server/tools/motion/track_rotations.h"

#include <algorithm>
#include <string_view>

#include "server/tools/continuity.h"

namespace pegbar::tools {
namespace {

using model::Role;

solve::EulerOrder OrderOf(const PropertyTrack& track) {
  return track.order.value_or(solve::EulerOrder::kXyz);
}

// Of a rotation's path: all but its last name.
std::string_view StemOf(std::string_view path) { return path.substr(0, path.rfind("rotation_")); }

}  // namespace

Role RoleOf(const PropertyTrack& track) {
  const absl::StatusOr<model::Path> path = model::ParsePath(track.path);
  return path.ok() && !track.is_discrete() ? path->role : Role::kOther;
}

Eigen::Quaterniond RotationAt(const PropertyTrack& track, int sample) {
  return RotationOf(track.values.row(sample).transpose(), RoleOf(track), OrderOf(track));
}

std::vector<Eigen::Quaterniond> RotationsOf(const PropertyTrack& track) {
  const Role role = RoleOf(track);
  std::vector<Eigen::Quaterniond> rotations(track.values.rows());
  for (int i = 0; i < track.values.rows(); ++i)
    rotations[i] = RotationOf(track.values.row(i).transpose(), role, OrderOf(track));
  return rotations;
}

Eigen::VectorXd NumbersNear(const Eigen::Quaterniond& rotation, const PropertyTrack& track,
                            const Eigen::VectorXd& hint) {
  return NumbersNear(rotation, RoleOf(track), OrderOf(track), hint);
}

bool EndsAsItBegins(const PropertyTrack& track, double tolerance) {
  const int last = static_cast<int>(track.values.rows()) - 1;
  return IsWholeRotation(track)
             ? RotationAt(track, 0).angularDistance(RotationAt(track, last)) <= tolerance
             : (track.values.row(0) - track.values.row(last)).isZero(tolerance);
}

void SetRotations(std::span<const Eigen::Quaterniond> rotations, PropertyTrack& track) {
  const Role role = RoleOf(track);
  for (int i = 0; i < track.values.rows(); ++i) {
    track.values.row(i) =
        NumbersNear(rotations[i], role, OrderOf(track), track.values.row(std::max(i - 1, 0)));
  }
}

PropertyTrack InForm(const PropertyTrack& track, Role role,
                     std::optional<solve::EulerOrder> order) {
  PropertyTrack other = track;
  other.path = model::TransformPath(model::ParsePath(track.path)->Owner(), role);
  other.order = order;
  if (other.path == track.path && OrderOf(other) == OrderOf(track)) return other;
  if (other.path != track.path) other.values.setZero(track.values.rows(), model::WidthOf(role));
  SetRotations(RotationsOf(track), other);
  return other;
}

bool IsSameRotation(const PropertyTrack& a, const PropertyTrack& b) {
  if (a.path != b.path && (a.per_component || b.per_component)) return false;
  return StemOf(a.path) == StemOf(b.path) && IsRotation(a) && IsRotation(b);
}

// By their paths, quaternions come last and axis and angle first.
bool IsRestated(const PropertyTrack& track, const Motion& motion) {
  return IsRotation(track) && std::ranges::any_of(motion.properties, [&](const auto& other) {
           return other.chosen && other.path > track.path && IsSameRotation(track, other);
         });
}

}  // namespace pegbar::tools
