#include "server/tools/motion/motion.h"

#include <algorithm>
#include <cmath>

#include "server/eval/figure.h"
#include "server/solve/rotation.h"
#include "server/tools/motion/track_rotations.h"

namespace pegbar::tools {
namespace {

// Keys that are nearer than this would replace each other.
constexpr double kKeyGap = 0.011;

// The two samples around a frame, and how far it is from the first to the second.
struct Between {
  int before;
  int after;
  double share;
};

Between Locate(const std::vector<double>& frames, double frame) {
  const auto after = static_cast<int>(std::ranges::upper_bound(frames, frame) - frames.begin());
  if (after == 0) return {0, 0, 0};
  if (after == std::ssize(frames)) return {after - 1, after - 1, 0};
  return {after - 1, after, (frame - frames[after - 1]) / (frames[after] - frames[after - 1])};
}

// What a track with samples on `frames` shows on others. Angles that wrap go the short way.
Eigen::MatrixXd ValuesAt(const PropertyTrack& track, const std::vector<double>& frames,
                         std::span<const double> others) {
  const bool turns = IsWholeRotation(track);
  Eigen::MatrixXd values(others.size(), track.values.cols());
  for (int i = 0; i < values.rows(); ++i) {
    const Between at = Locate(frames, others[i]);
    values.row(i) = track.values.row(at.before);
    if (track.is_discrete() || at.share == 0) continue;
    Eigen::RowVectorXd next = track.values.row(at.after);
    if (turns) next = NumbersNear(RotationAt(track, at.after), track, values.row(i));
    values.row(i) += at.share * (next - values.row(i));
  }
  return values;
}

}  // namespace

Motion Motion::AtRest(std::shared_ptr<const Body> body, std::vector<double> frames,
                      double frames_per_second) {
  Motion motion{.frames_per_second = frames_per_second, .frames = std::move(frames)};
  motion.poses.assign(motion.size(), body->hierarchy.rest);
  motion.animated.resize(body->size());
  motion.chosen.assign(body->size(), {{true, true, true}, true, {true, true, true}});
  for (int joint = 0; joint < body->size(); ++joint) {
    const v1::RotationMode mode = body->rotation_modes[joint];
    RotationForm& form = motion.forms.emplace_back(RotationForm{.order = eval::EulerOrderOf(mode)});
    if (eval::RoleOf(mode) == model::Role::kEuler) form.role = model::Role::kEuler;
    form.first_angles = solve::NearestEuler(body->hierarchy.rest[joint].rotation, form.order,
                                            Eigen::Vector3d::Zero());
  }
  motion.body = std::move(body);
  return motion;
}

int Motion::NearestSample(double frame) const {
  const Between at = Locate(frames, frame);
  return at.share < 0.5 ? at.before : at.after;
}

solve::Transform Motion::At(int joint, double frame) const {
  const Between at = Locate(frames, frame);
  if (at.share == 0) return poses[at.before][joint];
  return solve::Mix(poses[at.before][joint], poses[at.after][joint], at.share);
}

solve::Pose Motion::At(double frame) const {
  const Between at = Locate(frames, frame);
  solve::Pose pose = poses[at.before];
  if (at.share == 0) return pose;
  for (int joint = 0; joint < body->size(); ++joint)
    pose[joint] = solve::Mix(pose[joint], poses[at.after][joint], at.share);
  return pose;
}

std::vector<Eigen::Vector3d> Motion::TrailOf(int joint) const {
  std::vector<Eigen::Vector3d> trail;
  trail.reserve(poses.size());
  for (const solve::Pose& pose : poses)
    trail.emplace_back(hierarchy().WorldOf(pose, joint).translation());
  return trail;
}

Eigen::MatrixXd Motion::NumbersOf(int joint, Eigen::Vector3d solve::Transform::* member) const {
  Eigen::MatrixXd values(size(), 3);
  for (int i = 0; i < size(); ++i) values.row(i) = poses[i][joint].*member;
  return values;
}

std::vector<Eigen::Quaterniond> Motion::RotationsOf(int joint) const {
  std::vector<Eigen::Quaterniond> rotations(size());
  for (int i = 0; i < size(); ++i) rotations[i] = poses[i][joint].rotation;
  return rotations;
}

const PropertyTrack* Motion::Track(std::string_view path) const {
  const auto found = std::ranges::find(properties, path, &PropertyTrack::path);
  return found == properties.end() ? nullptr : &*found;
}

PropertyTrack* Motion::Track(std::string_view path) {
  const auto found = std::ranges::find(properties, path, &PropertyTrack::path);
  return found == properties.end() ? nullptr : &*found;
}

Motion Motion::Warped(std::span<const double> old_frames, std::vector<double> new_frames) const {
  Motion warped = *this;
  warped.frames = std::move(new_frames);
  warped.poses.clear();
  for (const double frame : old_frames) warped.poses.push_back(At(frame));
  for (PropertyTrack& track : warped.properties) track.values = ValuesAt(track, frames, old_frames);
  return warped;
}

std::vector<double> FramesWithin(double start, double end, double step) {
  std::vector<double> frames = {start};
  for (auto i = static_cast<int64_t>(std::ceil((start + kKeyGap) / step));
       static_cast<double>(i) * step < end - kKeyGap; ++i) {
    frames.push_back(static_cast<double>(i) * step);
  }
  if (end - start > kKeyGap) frames.push_back(end);
  return frames;
}

}  // namespace pegbar::tools
