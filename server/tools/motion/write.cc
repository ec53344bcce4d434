#include "server/tools/motion/write.h"

#include <algorithm>

#include "server/model/cancellation.h"
#include "server/solve/rotation.h"
#include "server/tools/continuity.h"
#include "server/tools/motion/overwrite.h"
#include "server/tools/motion/repeat.h"
#include "server/tools/motion/track_rotations.h"

namespace pegbar::tools {
namespace {

using Eigen::MatrixXd;
using model::Role;
using solve::Transform;

// Less than this is the rounding of floats.
constexpr double kUnchanged = 2e-7;

bool Any(const std::array<bool, 3>& components) {
  return components[0] || components[1] || components[2];
}

bool Differ(const Eigen::Vector3d& a, const Eigen::Vector3d& b) {
  return (a - b).norm() > kUnchanged * std::max(1.0, a.norm());
}

// Near gimbal lock, angles that move straight from frame to frame swing far off the arc.
bool AnglesStray(const Motion& motion, int joint, const MatrixXd& angles, solve::EulerOrder order) {
  constexpr double kMostStray = 0.01;
  for (int i = 1; i < motion.size(); ++i) {
    if ((angles.row(i) - angles.row(i - 1)).norm() < 0.1) continue;
    const Eigen::Quaterniond middle =
        solve::FromEuler((angles.row(i - 1) + angles.row(i)).transpose() / 2, order);
    const Eigen::Quaterniond on_arc =
        motion.poses[i - 1][joint].rotation.slerp(0.5, motion.poses[i][joint].rotation);
    if (middle.angularDistance(on_arc) > kMostStray) return true;
  }
  return false;
}

class SampleWriter {
 public:
  SampleWriter(const Motion& motion, Destination& destination, bool has_margins)
      : motion_(motion), destination_(destination), has_margins_(has_margins) {}

  absl::Status WriteJoint(int joint, const Parts& parts) {
    if (Any(parts.location)) RETURN_IF_ERROR(WriteVector(joint, Role::kLocation));
    if (Any(parts.scale)) RETURN_IF_ERROR(WriteVector(joint, Role::kScale));
    if (!parts.rotation) return absl::OkStatus();
    RotationForm form = motion_.forms[joint];
    MatrixXd values = RotationNumbers(motion_, joint, form);
    if (form.role == Role::kEuler && !destination_.overwrite() &&
        AnglesStray(motion_, joint, values, form.order)) {
      form.role = Role::kQuaternion;
      values = RotationNumbers(motion_, joint, form);
    }
    ChannelKeys keys{.path = motion_.body->PathOf(joint, form.role), .is_whole_rotation = true};
    if (form.role == Role::kEuler) keys.order = form.order;
    return Put(std::move(keys), values);
  }

  absl::Status WriteTrack(const PropertyTrack& track) {
    if (!track.is_discrete()) {
      return Put(
          {.path = track.path, .order = track.order, .is_whole_rotation = IsWholeRotation(track)},
          track.values);
    }
    ChannelKeys keys{track.path, {}, track.kind, track.id_type};
    for (int i = 0; i < motion_.size(); ++i) {
      const double value = track.values(i, 0);
      if (i > 0 && value == track.values(i - 1, 0)) continue;
      keys.keys.add_frames(motion_.frames[i]);
      model::HasNames(track.kind) ? keys.keys.add_names(track.names[static_cast<size_t>(value)])
                                  : keys.keys.add_values(static_cast<float>(value));
    }
    return destination_.Put(motion_.slot, std::move(keys));
  }

 private:
  absl::Status WriteVector(int joint, Role role) {
    const auto member = role == Role::kLocation ? &Transform::location : &Transform::scale;
    return Put({motion_.body->PathOf(joint, role)}, motion_.NumbersOf(joint, member));
  }

  absl::Status Put(ChannelKeys keys, const MatrixXd& values) {
    if (!values.cast<float>().allFinite())
      return Unsolvable(model::Quoted(keys.path), " would be too large to store");
    keys.has_margins = has_margins_;
    const bool still =
        !has_margins_ && motion_.size() > 2 && (values.rowwise() - values.row(0)).isZero(0);
    keys.keys = still ? LinearKeys(std::array{motion_.frames.front(), motion_.frames.back()},
                                   values.topRows(2))
                      : LinearKeys(motion_.frames, values);
    return destination_.Put(motion_.slot, std::move(keys));
  }

  const Motion& motion_;
  Destination& destination_;
  const bool has_margins_;
};

// Puts back what the selector does not take in, and says what then differs.
Parts KeepUnchosen(const Motion& before, int joint, Motion& after) {
  const Parts& chosen = before.chosen[joint];
  const bool aligned = before.frames == after.frames;
  Parts differs;
  for (int i = 0; i < after.size(); ++i) {
    const Transform old = aligned ? before.poses[i][joint] : before.At(joint, after.frames[i]);
    Transform& now = after.poses[i][joint];
    for (int c = 0; c < 3; ++c) {
      if (!chosen.location[c]) now.location[c] = old.location[c];
      if (!chosen.scale[c]) now.scale[c] = old.scale[c];
    }
    if (!chosen.rotation) now.rotation = old.rotation;
    if (Differ(now.location, old.location)) differs.location.fill(true);
    if (Differ(now.scale, old.scale)) differs.scale.fill(true);
    differs.rotation |= (now.rotation.conjugate() * old.rotation).vec().norm() > kUnchanged;
  }
  return differs;
}

// Adds what is animated, of all parts or of those that are chosen.
void AddAnimated(const Parts& animated, const Parts* chosen, Parts& parts) {
  for (int c = 0; c < 3; ++c) {
    parts.location[c] |= animated.location[c] && (!chosen || chosen->location[c]);
    parts.scale[c] |= animated.scale[c] && (!chosen || chosen->scale[c]);
  }
  parts.rotation |= animated.rotation && (!chosen || chosen->rotation);
}

// Leaves `chosen` set on those of the properties that are to be written.
void ChooseTracks(const Motion& before, bool all, bool unchanged_too, Motion& after) {
  const Motion aligned = before.properties.empty() || before.frames == after.frames
                             ? Motion{.properties = before.properties}
                             : before.Warped(after.frames, after.frames);
  for (PropertyTrack& track : after.properties) {
    const PropertyTrack* old = aligned.Track(track.path);
    if (!old) continue;
    if (!old->chosen) track = *old;
    track.chosen = all || (old->chosen && (unchanged_too || track.values != old->values ||
                                           track.names != old->names));
  }
}

// All slots share a strip's placement, so one that names the own transform would stop their joints.
bool CanTravel(const Motion& motion, int joint, const Destination& destination) {
  if (!Any(motion.animated[joint].location)) return false;
  return joint > 0 || motion.body->size() == 1 || destination.source().slots().size() == 1;
}

}  // namespace

bool Repeat(const Motion& motion, std::span<const Parts> parts, Destination& destination) {
  v1::FrameRange range;
  range.set_start(motion.frames.front());
  range.set_end(motion.frames.back());
  std::optional<std::string> travelling;
  const double near = 1e-4 * std::max(1.0, motion.body->Span(motion.poses[0]) / 10);
  for (int joint = 0; joint < motion.body->size(); ++joint) {
    const Transform seam =
        solve::Difference(motion.poses.front()[joint], motion.poses.back()[joint]);
    const bool turns = !seam.rotation.vec().isZero(1e-4);
    if (seam.location.isZero(near) && !turns) continue;
    if (!travelling && Any(parts[joint].location) && CanTravel(motion, joint, destination)) {
      travelling = motion.body->names[joint];
    } else if (Any(parts[joint].location) || parts[joint].rotation) {
      if (!destination.is_new_animation()) destination.Cover(range);
      destination.plan().warnings.push_back(
          model::Text("the result plays once and does not repeat, as ",
                      motion.body->Describe(joint), " does not end as it begins"));
      return false;
    }
  }
  destination.Loop(range, travelling);
  return true;
}

MatrixXd RotationNumbers(const Motion& motion, int joint, const RotationForm& form) {
  Eigen::VectorXd last = Eigen::Vector4d(1, 0, 0, 0);
  if (form.role == Role::kEuler) last = form.first_angles;
  if (form.role == Role::kAxisAngle) last = solve::ToAxisAngle(motion.poses[0][joint].rotation);
  MatrixXd values(motion.size(), last.size());
  for (int i = 0; i < motion.size(); ++i) {
    last = NumbersNear(motion.poses[i][joint].rotation, form.role, form.order, last);
    values.row(i) = last;
  }
  return values;
}

v1::Keys LinearKeys(std::span<const double> frames, const MatrixXd& values) {
  v1::Keys keys;
  keys.mutable_frames()->Add(frames.begin(), frames.end());
  for (const double value : values.reshaped<Eigen::RowMajor>())
    keys.add_values(static_cast<float>(value));
  keys.add_interpolations(v1::INTERPOLATION_LINEAR);
  keys.add_left_types(v1::HANDLE_TYPE_NONE);
  keys.add_right_types(v1::HANDLE_TYPE_NONE);
  return keys;
}

absl::Status WriteSamples(const Motion& motion, std::span<const Parts> parts,
                          Destination& destination, bool has_margins) {
  SampleWriter writer(motion, destination, has_margins);
  for (int joint = 0; joint < motion.body->size(); ++joint) {
    RETURN_IF_ERROR(model::ReportProgress("writing keys", joint, motion.body->size()));
    RETURN_IF_ERROR(writer.WriteJoint(joint, parts[joint]));
  }
  for (const PropertyTrack& track : motion.properties) {
    if (track.chosen && !IsRestated(track, motion)) RETURN_IF_ERROR(writer.WriteTrack(track));
  }
  return absl::OkStatus();
}

absl::Status WriteMotion(const Motion& before, const Motion& after, Destination& destination) {
  Motion wanted = after;
  const bool all = destination.is_new_animation();
  const bool unchanged_too = before.frames != after.frames || (after.loops && !before.loops);
  std::vector<Parts> parts;
  for (int joint = 0; joint < wanted.body->size(); ++joint) {
    parts.push_back(KeepUnchosen(before, joint, wanted));
    if (all || unchanged_too)
      AddAnimated(before.animated[joint], all ? nullptr : &before.chosen[joint], parts.back());
  }
  ChooseTracks(before, all, unchanged_too, wanted);
  if (destination.overwrite()) return Overwrite(before, wanted, parts, destination);
  if (wanted.loops) Repeat(wanted, parts, destination);
  return WriteSamples(wanted, parts, destination);
}

absl::StatusOr<Plan> ChangeMotion(const model::Snapshot& snapshot, const v1::ToolScope& scope,
                                  const std::string& layer_name, const SourceOptions& options,
                                  absl::FunctionRef<absl::Status(Motion&, Plan&)> change) {
  ASSIGN_OR_RETURN(const MotionSource source, MotionSource::Open(snapshot, scope, options));
  ASSIGN_OR_RETURN(Destination destination, Destination::Open(source, {layer_name}));
  for (const model::RecordPtr& slot : source.slots()) {
    ASSIGN_OR_RETURN(const Motion before, source.Read(*slot));
    Motion after = before;
    RETURN_IF_ERROR(change(after, destination.plan()));
    RETURN_IF_ERROR(WriteMotion(before, after, destination));
  }
  return std::move(destination).Finish();
}

}  // namespace pegbar::tools
