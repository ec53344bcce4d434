#include "server/eval/ghost_frames.h"

#include <algorithm>
#include <cmath>

#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/ghost_rules.h"

namespace pegbar::eval {
namespace {

using curve::kOnKeyDistance;

// Sorts them. Frames that count as one become one.
void Tidy(std::vector<double>& frames) {
  std::ranges::sort(frames);
  const auto same = [](double a, double b) { return b - a <= kOnKeyDistance; };
  frames.erase(std::ranges::unique(frames, same).begin(), frames.end());
}

void AddStepped(const v1::GhostSeries& series, double playhead, double step,
                std::vector<double>& frames) {
  const auto multiple_below = [&](double frame) {
    return std::ceil((frame - kOnKeyDistance) / step) - 1;
  };
  const auto multiple_above = [&](double frame) {
    return std::floor((frame + kOnKeyDistance) / step) + 1;
  };
  const bool multiples = series.on_multiples();
  for (int i = 0; i < series.before(); ++i)
    frames.push_back(multiples ? (multiple_below(playhead) - i) * step : playhead - (i + 1) * step);
  for (int i = 0; i < series.after(); ++i)
    frames.push_back(multiples ? (multiple_above(playhead) + i) * step : playhead + (i + 1) * step);
  if (!series.has_range()) return;
  const double start = series.range().start();
  for (int i = 0;; ++i) {
    const double frame = multiples ? (multiple_below(start) + 1 + i) * step : start + i * step;
    if (frame > series.range().end() + kOnKeyDistance) break;
    frames.push_back(frame);
  }
}

absl::StatusOr<std::vector<double>> KeysIn(const model::Snapshot& snapshot, const Program& program,
                                           const v1::FrameRange& range, const KeyFilter& filter) {
  std::vector<double> frames;
  const auto add = [&](size_t, const BoundChannel&, std::span<const KeyTime> times) {
    for (const KeyTime& time : times) frames.push_back(time.frame);
    if (std::ssize(frames) <= 2 * model::kMaxKeysPassed) return absl::OkStatus();
    Tidy(frames);
    if (std::ssize(frames) <= model::kMaxKeysPassed) return absl::OkStatus();
    return model::LimitExceeded("the ghosts would reach over more than ", model::kMaxKeysPassed,
                                " keys");
  };
  RETURN_IF_ERROR(VisitKeys(snapshot, program, range.start(), range.end(), filter, add));
  Tidy(frames);
  return frames;
}

absl::Status AddKeyed(const model::Snapshot& snapshot, const Program& program,
                      const v1::GhostSeries& series, double playhead, size_t step,
                      const KeyFilter& filter, GhostFrames& ghosts) {
  for (const auto& [direction, count] :
       {std::pair(-1, series.before()), std::pair(1, series.after())}) {
    ASSIGN_OR_RETURN(const NearestKeys side,
                     FindNearestKeys(snapshot, program, playhead, direction, count * step, filter));
    for (size_t i = step - 1; i < side.frames.size(); i += step)
      ghosts.frames.push_back(side.frames[i]);
    ghosts.gave_up |= side.gave_up;
  }
  if (!series.has_range()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<double> within,
                   KeysIn(snapshot, program, series.range(), filter));
  for (size_t i = 0; i < within.size(); i += step) ghosts.frames.push_back(within[i]);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<GhostFrames> FindGhostFrames(const model::Snapshot& snapshot, const Program& program,
                                            const v1::GhostSeries& series, double playhead,
                                            KeyFilter filter) {
  const double step = series.step() == 0 ? 1 : series.step();
  GhostFrames ghosts{{series.frames().begin(), series.frames().end()}};
  for (const double distance : series.relative_frames())
    ghosts.frames.push_back(playhead + distance);
  if (model::FollowsKeys(series)) {
    for (const int type : series.key_types()) filter.types |= 1U << type;
    RETURN_IF_ERROR(
        AddKeyed(snapshot, program, series, playhead, static_cast<size_t>(step), filter, ghosts));
  } else {
    AddStepped(series, playhead, step, ghosts.frames);
  }
  for (const double frame : ghosts.frames)
    RETURN_IF_ERROR(model::CheckFrame(frame, "a ghost's frame"));
  Tidy(ghosts.frames);
  return ghosts;
}

}  // namespace pegbar::eval
