#include "server/eval/ghosts.h"

#include <algorithm>
#include <cmath>

#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/key_tree.h"
#include "server/model/limits.h"

namespace pegbar::eval {
namespace {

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

absl::StatusOr<std::vector<double>> KeyedFrames(const model::Snapshot& snapshot,
                                                const Program& program, const v1::GhostQuery& query,
                                                size_t step) {
  const double playhead = query.playhead();
  const size_t wanted_before = query.before() * step;
  const size_t wanted_after = query.after() * step;
  std::vector<double> before;
  std::vector<double> after;
  for (const model::RecordPtr& channel : program.channels) {
    const model::KeyTree tree(snapshot, *channel);
    ASSIGN_OR_RETURN(const model::KeySpan on,
                     tree.Find(playhead - curve::kOnKeyDistance, playhead + curve::kOnKeyDistance));
    // Twice as many, since two keys may share a frame.
    ASSIGN_OR_RETURN(const model::KeyRun keys,
                     tree.Read({on.begin - 2 * static_cast<int64_t>(wanted_before),
                                on.end + 2 * static_cast<int64_t>(wanted_after)}));
    for (const curve::Key& key : keys.curve(0)) {
      if (key.frame < playhead - curve::kOnKeyDistance) before.push_back(key.frame);
      if (key.frame > playhead + curve::kOnKeyDistance) after.push_back(key.frame);
    }
    KeepNearest(before, playhead, wanted_before);
    KeepNearest(after, playhead, wanted_after);
  }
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
