#include "server/tools/motion/local_change.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "server/model/address.h"
#include "server/model/limits.h"
#include "server/model/timing.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"

namespace pegbar::tools {
namespace {

using model::kMaxFrame;

absl::StatusOr<v1::FrameRange> RangeAround(double frame, const v1::Falloff& falloff,
                                           double frames_per_second,
                                           const std::optional<v1::FrameRange>& keys,
                                           bool with_keys) {
  const double before = falloff.has_before() ? falloff.before() : frames_per_second / 2;
  const double after = falloff.has_after() ? falloff.after() : frames_per_second / 2;
  for (const double length : {before, after})
    RETURN_IF_ERROR(CheckWithin(length, 0, kMaxFrame, "the falloff"));
  double start = frame;
  double end = frame;
  if (keys) {
    start = std::max(std::floor(frame - std::max(before, 1.0)), -kMaxFrame);
    end = std::min(std::ceil(frame + std::max(after, 1.0)), kMaxFrame);
    if (with_keys) {
      start = std::min(start, keys->start());
      end = std::max(end, keys->end());
    }
    if (frame >= keys->start()) start = std::max(start, keys->start());
    if (frame <= keys->end()) end = std::min(end, keys->end());
  }
  v1::FrameRange range;
  range.set_start(start);
  range.set_end(end);
  return range;
}

std::vector<double> FramesThrough(const v1::FrameRange& range, double frame) {
  std::vector<double> frames = FramesWithin(range.start(), frame);
  frames.back() = frame;
  const std::vector<double> later = FramesWithin(frame, range.end());
  frames.insert(frames.end(), later.begin() + 1, later.end());
  return frames;
}

}  // namespace

absl::StatusOr<Plan> ChangeAround(
    const model::Snapshot& snapshot, const v1::ToolScope& scope, const std::string& layer_name,
    double frame, const v1::Falloff& falloff,
    absl::FunctionRef<absl::Status(Motion&, std::span<const double>, Plan&)> change) {
  constexpr SourceOptions kOptions{.one_slot = true, .allow_one_frame = true};
  RETURN_IF_ERROR(CheckWithin(frame, -kMaxFrame, kMaxFrame, "the frame"));
  const bool has_range = scope.has_range() || !scope.named_range().empty();
  v1::ToolScope narrowed = scope;
  if (!has_range) {
    narrowed.mutable_range()->set_start(frame);
    narrowed.mutable_range()->set_end(frame);
    ASSIGN_OR_RETURN(const MotionSource at, MotionSource::Open(snapshot, narrowed, kOptions));
    ASSIGN_OR_RETURN(const auto keys, model::KeyRangeOf(snapshot, *at.animation()));
    ASSIGN_OR_RETURN(*narrowed.mutable_range(), RangeAround(frame, falloff, at.frames_per_second(),
                                                            keys, scope.has_to_animation()));
  }
  ASSIGN_OR_RETURN(const MotionSource source, MotionSource::Open(snapshot, narrowed, kOptions));
  const v1::FrameRange& range = source.range();
  RETURN_IF_ERROR(CheckFrameWithin(frame, {.frames = {range.start(), range.end()}}, "the frame"));
  RETURN_IF_ERROR(CheckMotionSize(Body::Of({}), range.end() - range.start()));
  ASSIGN_OR_RETURN(Destination destination, Destination::Open(source, {layer_name}));
  if (range.start() == range.end()) {
    if (has_range && !destination.overwrite() && !destination.is_new_animation())
      return model::InvalidValue(
          "a layer cannot cover one frame; give no range, and a falloff of 0");
    destination.Cover(std::nullopt);
  }
  ASSIGN_OR_RETURN(const Motion before,
                   source.Read(*source.slots().front(), FramesThrough(range, frame)));
  ASSIGN_OR_RETURN(const std::vector<double> weights, FalloffWeights(falloff, frame, before));
  Motion after = before;
  RETURN_IF_ERROR(change(after, weights, destination.plan()));
  RETURN_IF_ERROR(WriteMotion(before, after, destination));
  return std::move(destination).Finish();
}

absl::StatusOr<Joins> JoinsOf(const model::Snapshot& snapshot, const v1::ToolScope& scope,
                              const Motion& motion) {
  if (scope.has_to_animation()) return Joins();
  ASSIGN_OR_RETURN(const auto animation,
                   model::FindAnimation(snapshot, scope.channels().animation()));
  ASSIGN_OR_RETURN(const auto keys, model::KeyRangeOf(snapshot, *animation));
  if (!keys) return Joins();
  return Joins{keys->start() < motion.frames.front(), keys->end() > motion.frames.back()};
}

double SmoothStep(double x) {
  x = std::clamp(x, 0.0, 1.0);
  return x * x * (3 - 2 * x);
}

void MoveChosen(const Motion& motion, int joint, const Eigen::Vector3d& world_position,
                solve::Pose& pose) {
  const Eigen::Vector3d old = pose[joint].location;
  motion.hierarchy().MoveTo(pose, joint, world_position);
  for (int axis = 0; axis < 3; ++axis) {
    if (!motion.chosen[joint].location[axis]) pose[joint].location[axis] = old[axis];
  }
}

}  // namespace pegbar::tools
