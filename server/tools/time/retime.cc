#include <algorithm>
#include <cmath>

#include "server/model/check.h"
#include "server/model/timing.h"
#include "server/tools/motion/kept_curves.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"
#include "server/tools/planners.h"
#include "server/tools/time/markers.h"
#include "server/tools/time/time_warp.h"

// Retime and EaseMotion, which differ only in their warps.

namespace pegbar::tools {
namespace {

using Knot = TimeWarp::Knot;
using model::InvalidValue;

constexpr int kMostPairs = 1000;
constexpr double kLargestFactor = 1e6;

absl::StatusOr<std::vector<Knot>> KnotsOf(const v1::Retime& tool, const v1::FrameRange& range) {
  if (!tool.has_factor() && tool.pairs().empty())
    return InvalidValue("give a factor, or pairs of frames");
  if (tool.pairs_size() > kMostPairs)
    return model::LimitExceeded("there are ", tool.pairs_size(), " pairs; the limit is ",
                                kMostPairs);
  const double factor = tool.has_factor() ? tool.factor() : 1;
  RETURN_IF_ERROR(CheckWithin(factor, 1 / kLargestFactor, kLargestFactor, "the factor"));
  std::vector<Knot> knots;
  for (const v1::FramePair& pair : tool.pairs()) {
    RETURN_IF_ERROR(
        CheckWithin(pair.from_frame(), range.start(), range.end(), "a pair's first frame"));
    RETURN_IF_ERROR(model::CheckFrame(pair.to_frame(), "a pair's second frame"));
    knots.push_back({pair.from_frame(), pair.to_frame()});
  }
  if (knots.empty() || knots.front().old_frame > range.start())
    knots.insert(knots.begin(), {range.start(), range.start()});
  if (knots.back().old_frame < range.end()) {
    const double start = tool.has_factor() ? knots.front().new_frame : range.start();
    knots.push_back({range.end(), model::Snap(start + factor * (range.end() - range.start()))});
  } else if (tool.has_factor()) {
    return InvalidValue("both the factor and a pair say where the range ends; give one");
  }
  for (size_t i = 1; i < knots.size(); ++i) {
    const Knot& a = knots[i - 1];
    const Knot& b = knots[i];
    if (a.old_frame < b.old_frame && a.new_frame < b.new_frame) continue;
    return InvalidValue("frame ", a.old_frame, " would become ", a.new_frame, " and frame ",
                        b.old_frame, " would become ", b.new_frame,
                        "; pairs must ascend on both sides, and an end of the range stays unless a "
                        "pair moves it");
  }
  RETURN_IF_ERROR(model::CheckFrame(knots.back().new_frame, "the new end"));
  if (knots.back().new_frame - knots.front().new_frame < 1)
    return InvalidValue("the range would be shorter than one frame");
  return knots;
}

// Harmonic means never run backwards. Where other motion adjoins, its speed is taken up.
void SetSpeeds(bool adjoined, std::vector<Knot>& knots) {
  const auto mean = [&](size_t i) {
    return (knots[i + 1].old_frame - knots[i].old_frame) /
           (knots[i + 1].new_frame - knots[i].new_frame);
  };
  const size_t last = knots.size() - 1;
  for (size_t i = 1; i < last; ++i) knots[i].speed = 2 / (1 / mean(i - 1) + 1 / mean(i));
  knots.front().speed = adjoined ? std::min(1.0, 2 * mean(0)) : mean(0);
  knots.back().speed = adjoined ? std::min(1.0, 2 * mean(last - 1)) : mean(last - 1);
}

absl::StatusOr<Motion> ReadWarped(const MotionSource& source, const model::Record& slot,
                                  const TimeWarp& warp) {
  const double start = warp.NewFrame(source.range().start());
  const double end = warp.NewFrame(source.range().end());
  RETURN_IF_ERROR(CheckMotionSize(Body::Of({}), end - start));
  std::vector<double> frames = FramesWithin(start, end);
  std::vector<double> old_frames = frames;
  for (double& frame : old_frames) frame = warp.OldFrame(frame);
  ASSIGN_OR_RETURN(Motion motion, source.Read(slot, std::move(old_frames)));
  motion.frames = std::move(frames);
  return motion;
}

absl::StatusOr<KeptCurves> MovedCurves(const model::Record& slot, const TimeWarp& warp,
                                       const Motion& wanted, const Destination& destination) {
  const MotionSource& source = destination.source();
  // A new layer repeats by its strip, which must then hold all the travel.
  if (warp.smooth || !source.is_whole() || (wanted.loops && !destination.overwrite()))
    return KeptCurves();
  model::Id strip;
  if (destination.overwrite()) {
    ASSIGN_OR_RETURN(const KeyTarget target, source.TargetOf(slot.slot().id()));
    if (target.mode != v1::MIX_MODE_REPLACE || target.frame != source.range().start())
      return KeptCurves();
    strip = target.address.strip();
  }
  const auto move = [&](const model::Record& channel, model::KeyRun& keys) {
    if (!strip.empty() && channel.channel().strip() != strip) return false;
    warp.MoveKeys(channel.channel().kind() == v1::CHANNEL_KIND_ROTATION, keys);
    return true;
  };
  return KeptCurves::Find(source, slot, wanted,
                          source.animation()->settings().animation().additive(), move);
}

absl::Status WarpSlot(const model::Record& slot, const TimeWarp& warp, Destination& destination) {
  const MotionSource& source = destination.source();
  ASSIGN_OR_RETURN(Motion before, source.Read(slot));
  ASSIGN_OR_RETURN(Motion after, ReadWarped(source, slot, warp));
  after.loops = before.loops;
  if (before.frames != after.frames) {
    const double start = std::min(before.frames.front(), after.frames.front());
    const double end = std::max(before.frames.back(), after.frames.back());
    RETURN_IF_ERROR(CheckMotionSize(*before.body, end - start));
    ASSIGN_OR_RETURN(before, source.Read(slot, FramesWithin(start, end)));
  }
  ASSIGN_OR_RETURN(const KeptCurves kept, MovedCurves(slot, warp, after, destination));
  kept.LeaveOut(before);
  kept.LeaveOut(after);
  RETURN_IF_ERROR(WriteMotion(before, after, destination));
  return kept.Put(after.slot, destination);
}

Planned Warp(const MotionSource& given, const TimeWarp& warp, const std::string& layer_name) {
  v1::ToolScope scope = given.scope();
  // What lies outside the range moves along, or has keys that are to be kept.
  if ((warp.MovesEnds() && !scope.has_to_animation()) || (scope.overwrite() && !warp.smooth)) {
    scope.clear_range();
    scope.clear_named_range();
  }
  ASSIGN_OR_RETURN(const MotionSource source, MotionSource::Open(given.snapshot(), scope));
  ASSIGN_OR_RETURN(Destination destination,
                   Destination::Open(source, {.layer_name = layer_name, .with_events = false}));
  for (const model::RecordPtr& slot : source.slots())
    RETURN_IF_ERROR(WarpSlot(*slot, warp, destination));
  RETURN_IF_ERROR(MoveMarkers([&](double frame) { return warp.NewFrame(frame); }, destination));
  if (scope.overwrite() && !source.view().muted_layers().empty())
    destination.plan().warnings.emplace_back("the layers above keep their timing");
  return std::move(destination).Finish();
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::Retime& tool) {
  ASSIGN_OR_RETURN(const MotionSource source, MotionSource::Open(snapshot, tool.scope()));
  TimeWarp warp{.smooth = tool.smooth()};
  ASSIGN_OR_RETURN(warp.knots, KnotsOf(tool, source.range()));
  SetSpeeds(!source.is_whole() && !tool.scope().has_to_animation(), warp.knots);
  return Warp(source, warp, "Retime");
}

Planned MakePlan(const model::Snapshot& snapshot, const v1::EaseMotion& tool) {
  const double at_start = tool.has_ease_start() ? tool.ease_start() : 1;
  const double at_end = tool.has_ease_end() ? tool.ease_end() : 1;
  RETURN_IF_ERROR(CheckWithin(at_start, 0, 1, "the ease at the start"));
  RETURN_IF_ERROR(CheckWithin(at_end, 0, 1, "the ease at the end"));
  ASSIGN_OR_RETURN(const MotionSource source, MotionSource::Open(snapshot, tool.scope()));
  const double start = source.range().start();
  const double end = source.range().end();
  return Warp(source, {{{start, start, 1 - at_start}, {end, end, 1 - at_end}}, true}, "Ease");
}

}  // namespace pegbar::tools
