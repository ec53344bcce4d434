#ifndef PEGBAR_SERVER_TOOLS_MOTION_TRACK_ROTATIONS_H_
#define PEGBAR_SERVER_TOOLS_MOTION_TRACK_ROTATIONS_H_

#include <Eigen/Geometry>
#include <optional>
#include <span>
#include <vector>

#include "server/tools/motion/motion.h"

// The rotations of transforms that are no joints, such as controls. Their tracks hold numbers.

namespace pegbar::tools {

model::Role RoleOf(const PropertyTrack& track);
inline bool IsRotation(const PropertyTrack& track) { return model::IsRotation(RoleOf(track)); }
inline bool IsWholeRotation(const PropertyTrack& track) {
  return !track.per_component && IsRotation(track);
}

Eigen::Quaterniond RotationAt(const PropertyTrack& track, int sample);
std::vector<Eigen::Quaterniond> RotationsOf(const PropertyTrack& track);

// The numbers for a rotation in the track's form, with the turns or sign nearest to `hint`.
Eigen::VectorXd NumbersNear(const Eigen::Quaterniond& rotation, const PropertyTrack& track,
                            const Eigen::VectorXd& hint);

// For any track. A rotation that is mixed whole may have turned full circle.
bool EndsAsItBegins(const PropertyTrack& track, double tolerance);

// Each sample takes the turn, branch and sign of the one before. The first keeps its own.
void SetRotations(std::span<const Eigen::Quaterniond> rotations, PropertyTrack& track);

// The same rotations, at another path of the transform or in another order.
PropertyTrack InForm(const PropertyTrack& track, model::Role role,
                     std::optional<solve::EulerOrder> order);

// Whether two tracks show one transform's one rotation, perhaps in two forms.
bool IsSameRotation(const PropertyTrack& a, const PropertyTrack& b);

// Whether a chosen track has it in a form that is preferred, so that this one needs no keys.
bool IsRestated(const PropertyTrack& track, const Motion& motion);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_TRACK_ROTATIONS_H_
