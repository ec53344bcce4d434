#include "server/eval/ghosts.h"

#include <algorithm>
#include <cmath>

#include "server/eval/timeline.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/key_tree.h"
#include "server/model/limits.h"

namespace pegbar::eval {
namespace {

constexpr double kMaxStepsInSearch = 300'000;
constexpr double kMaxKeysPassed = 65'536;

absl::Status Check(const v1::GhostQuery& query) {
  RETURN_IF_ERROR(model::CheckFrame(query.playhead(), "the playhead"));
  if (query.before() < 0 || query.after() < 0) {
    return model::InvalidValue("the counts of ghosts before and after must not be negative");
  }
  const int64_t count = int64_t{query.before()} + query.after();
  if (count > model::kMaxGhosts) {
    return model::LimitExceeded(count, " ghosts are asked for; the limit is ", model::kMaxGhosts);
  }
  if (!std::isfinite(query.step()) || query.step() < 0) {
    return model::InvalidValue("the step is ", query.step(), "; it must be above 0");
  }
  if (!query.keys_only()) return absl::OkStatus();
  if (query.step() != std::floor(query.step())) {
    return model::InvalidValue("the step is ", query.step(), "; over keys it must be whole");
  }
  if (query.step() * static_cast<double>(std::max<int64_t>(count, 1)) > kMaxKeysPassed) {
    return model::LimitExceeded("the ghosts would reach over more than ", kMaxKeysPassed, " keys");
  }
  return absl::OkStatus();
}

// Keeps the `count` nearest frames of one side, nearest first. Frames that count as one are one.
void KeepNearest(std::vector<double>& frames, double playhead, size_t count) {
  std::ranges::sort(frames, {}, [&](double frame) { return std::abs(frame - playhead); });
  const auto same = [](double a, double b) { return std::abs(a - b) <= curve::kOnKeyDistance; };
  frames.erase(std::ranges::unique(frames, same).begin(), frames.end());
  frames.resize(std::min(frames.size(), count));
}

// Adds the frames of a channel's `count` keys in a passage that are nearest to the playhead.
absl::Status AddNearestKeys(const model::KeyTree& tree, const Passage& passage, double playhead,
                            int64_t count, std::vector<double>& frames) {
  ASSIGN_OR_RETURN(model::KeySpan span, KeysWithin(tree, passage));
  // Twice as many, since two keys may share a frame, and those that may not count.
  count = std::min(2 * count + 4, span.size());
  const bool starts_near = std::abs(passage.ToTop(passage.start) - playhead) <=
                           std::abs(passage.ToTop(passage.end) - playhead);
  span = starts_near ? model::KeySpan{span.begin, span.begin + count}
                     : model::KeySpan{span.end - count, span.end};
  ASSIGN_OR_RETURN(const model::KeyRun keys, tree.Read(span));
  for (const curve::Key& key : keys.curve(0)) {
    if (const std::optional<double> frame = passage.Plays(key.frame)) frames.push_back(*frame);
  }
  return absl::OkStatus();
}

// The `count` nearest frames with keys on one side of the playhead, where `direction` is 1 or -1.
// It looks ever further out, since a loop has no end.
absl::StatusOr<std::vector<double>> KeyedSide(const model::Snapshot& snapshot,
                                              const Program& program, double playhead,
                                              double direction, size_t count) {
  std::vector<double> frames;
  const Performer* performer = nullptr;
  const auto on_source = [&](const Source& source, const Passage& passage) -> absl::Status {
    const model::RateChange& rate = performer->to_animation;
    std::vector<double> found;
    for (const BoundChannel& channel : source.channels) {
      if (!channel.name->outermost) continue;
      RETURN_IF_ERROR(AddNearestKeys({snapshot, *channel.record}, passage, rate.Forward(playhead),
                                     static_cast<int64_t>(count), found));
      for (const double own : found) {
        const double frame = rate.none() ? own : model::Snap(rate.Back(own));
        if ((frame - playhead) * direction > curve::kOnKeyDistance) frames.push_back(frame);
      }
      found.clear();
      KeepNearest(frames, playhead, count);
    }
    return absl::OkStatus();
  };
  for (double near = 0; frames.size() < count && near < 2 * model::kMaxFrame;) {
    const double far = std::max(256.0, 8 * near);
    const auto frame_at = [&](double distance) {
      return performer->to_animation.Forward(
          std::clamp(playhead + direction * distance, -model::kMaxFrame, model::kMaxFrame));
    };
    for (const Performer& each : program.performers) {
      performer = &each;
      if (!each.score) continue;
      const absl::Status status =
          WalkTimeline(snapshot, *each.score, std::min(frame_at(near), frame_at(far)),
                       std::max(frame_at(near), frame_at(far)),
                       {&program.stack, on_source, nullptr, kMaxStepsInSearch});
      // A loop without keys in it would be followed for ever.
      if (near > 0 && absl::IsOutOfRange(status)) return frames;
      RETURN_IF_ERROR(status);
    }
    near = far;
  }
  return frames;
}

absl::StatusOr<std::vector<double>> KeyedFrames(const model::Snapshot& snapshot,
                                                const Program& program, const v1::GhostQuery& query,
                                                size_t step) {
  ASSIGN_OR_RETURN(const std::vector<double> before,
                   KeyedSide(snapshot, program, query.playhead(), -1, query.before() * step));
  ASSIGN_OR_RETURN(const std::vector<double> after,
                   KeyedSide(snapshot, program, query.playhead(), 1, query.after() * step));
  std::vector<double> frames;
  for (const std::vector<double>* side : {&before, &after}) {
    for (size_t i = step - 1; i < side->size(); i += step) frames.push_back((*side)[i]);
  }
  std::ranges::sort(frames);
  return frames;
}

}  // namespace

absl::StatusOr<std::vector<double>> GhostFrames(const model::Snapshot& snapshot,
                                                const Program& program,
                                                const v1::GhostQuery& query) {
  RETURN_IF_ERROR(Check(query));
  const double step = query.step() == 0 ? 1 : query.step();
  if (query.keys_only()) return KeyedFrames(snapshot, program, query, static_cast<size_t>(step));
  std::vector<double> frames;
  for (int i = -query.before(); i <= query.after(); ++i) {
    if (i == 0) continue;
    RETURN_IF_ERROR(
        model::CheckFrame(frames.emplace_back(query.playhead() + i * step), "a ghost's frame"));
  }
  return frames;
}

}  // namespace pegbar::eval
