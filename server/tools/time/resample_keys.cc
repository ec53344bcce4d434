#include <algorithm>
#include <cmath>

#include "server/model/check.h"
#include "server/model/limits.h"
#include "server/model/timing.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/track_rotations.h"
#include "server/tools/motion/write.h"
#include "server/tools/planners.h"
#include "server/tools/time/markers.h"

namespace pegbar::tools {
namespace {

constexpr double kSmallestStep = 0.05;

// Both ends, and steps that count from the first whole frame.
absl::StatusOr<std::vector<double>> NewFrames(const v1::FrameRange& range,
                                              const model::RateChange& rate, double step) {
  const double start = model::Snap(rate.Forward(range.start()));
  const double end = model::Snap(rate.Forward(range.end()));
  for (const double frame : {start, end}) RETURN_IF_ERROR(model::CheckFrame(frame, "a new frame"));
  RETURN_IF_ERROR(CheckMotionSize(Body::Of({}), (end - start) / step));
  const double origin = std::ceil(start);
  std::vector<double> frames = FramesWithin(start - origin, end - origin, step);
  if (frames.size() < 2) return model::InvalidValue("at that rate the range holds only one key");
  for (double& frame : frames) frame = model::Snap(frame + origin);
  frames.front() = start;
  frames.back() = end;
  return frames;
}

// Makes the keys of the range, but for its last, hold in each channel that the edits from `first`
// on set.
absl::Status HoldKeys(const Motion& motion, int first, Destination& destination) {
  double shift = 0;
  if (destination.overwrite()) {
    ASSIGN_OR_RETURN(const KeyTarget target, destination.source().TargetOf(motion.slot));
    shift = target.frame - motion.frames.front();
  }
  edit::Edits& edits = destination.plan().edits;
  for (int i = first, end = edits.size(); i < end; ++i) {
    if (!edits[i].has_set_keys()) continue;
    const v1::ChannelAddress address = edits[i].set_keys().channel();
    v1::UpdateKeys& update = *edits.Add()->mutable_update_keys();
    v1::ChannelSelector& channels = *update.mutable_channels();
    channels.set_animation(address.animation());
    channels.set_layer(address.layer());
    channels.set_strip(address.strip());
    channels.set_slot(address.slot());
    channels.add_paths(address.path());
    update.mutable_range()->set_start(motion.frames.front() + shift);
    update.mutable_range()->set_end(motion.frames[motion.size() - 2] + shift);
    update.set_interpolation(v1::INTERPOLATION_CONSTANT);
  }
  return absl::OkStatus();
}

// Gives controls' rotations the turns that they make frame by frame, which sparse samples of
// wrapped angles do not show. `samples` is on frames of the source.
void Unwind(Motion whole, Motion& samples) {
  if (std::ranges::none_of(whole.properties, IsWholeRotation)) return;
  for (PropertyTrack& track : whole.properties) {
    if (IsWholeRotation(track)) SetRotations(RotationsOf(track), track);
  }
  const Motion hints = whole.Warped(samples.frames, samples.frames);
  for (PropertyTrack& track : samples.properties) {
    if (!track.chosen || !IsWholeRotation(track)) continue;
    for (int i = 0; i < samples.size(); ++i) {
      track.values.row(i) =
          NumbersNear(RotationAt(track, i), track, hints.Track(track.path)->values.row(i));
    }
  }
}

absl::Status ResampleSlot(const model::Record& slot, const std::vector<double>& frames,
                          const model::RateChange& rate, bool stepped, Destination& destination) {
  const MotionSource& source = destination.source();
  std::vector<double> old_frames = frames;
  for (double& frame : old_frames) frame = model::Snap(rate.Back(frame));
  ASSIGN_OR_RETURN(Motion after, source.Read(slot, std::move(old_frames)));
  ASSIGN_OR_RETURN(Motion whole, source.Read(slot));
  after.loops = whole.loops;
  Unwind(std::move(whole), after);
  after.frames = frames;
  // On other frames, so that all that is chosen is written though it shows the same.
  std::vector<double> more = frames;
  more.insert(more.begin() + 1, (frames[0] + frames[1]) / 2);
  const int first = destination.plan().edits.size();
  RETURN_IF_ERROR(WriteMotion(after.Warped(more, more), after, destination));
  return stepped ? HoldKeys(after, first, destination) : absl::OkStatus();
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::Resample& tool) {
  const double step = tool.step() == 0 ? 1 : tool.step();
  RETURN_IF_ERROR(CheckWithin(step, kSmallestStep, model::kMaxFrame, "the step"));
  ASSIGN_OR_RETURN(const MotionSource source, MotionSource::Open(snapshot, tool.scope()));
  v1::Animation settings = source.animation()->settings().animation();
  model::RateChange rate;
  if (tool.has_rate()) {
    RETURN_IF_ERROR(model::CheckRate(tool.rate()));
    if (!tool.scope().has_to_animation())
      return model::InvalidValue("another rate needs a new Animation; give its name");
    rate = {RateOf(*source.animation()), tool.rate()};
    *settings.mutable_rate() = tool.rate();
  }
  ASSIGN_OR_RETURN(const std::vector<double> frames, NewFrames(source.range(), rate, step));
  ASSIGN_OR_RETURN(Destination destination, Destination::Open(source, {.layer_name = "Resample",
                                                                       .settings = settings,
                                                                       .with_events = false}));
  for (const model::RecordPtr& slot : source.slots())
    RETURN_IF_ERROR(ResampleSlot(*slot, frames, rate, tool.stepped(), destination));
  if (destination.is_new_animation())
    RETURN_IF_ERROR(
        MoveMarkers([&](double frame) { return model::Snap(rate.Forward(frame)); }, destination));
  return std::move(destination).Finish();
}

}  // namespace pegbar::tools
