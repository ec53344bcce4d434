#include "server/model/ghost_rules.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/limits.h"

namespace pegbar::model {
namespace {

constexpr int kMaxSeries = 64;
constexpr int kMaxSaved = 64;
constexpr double kSmallestStep = 1e-3;

absl::Status CheckOffset(const v1::GhostOffset& offset, std::string_view what) {
  RETURN_IF_ERROR(CheckArray(offset.world(), 3, Text(what, " in the world")));
  return CheckArray(offset.screen(), 2, Text(what, " on the screen"));
}

absl::Status CheckStep(const v1::GhostSeries& series) {
  const double step = series.step();
  if (!std::isfinite(step) || (step != 0 && step < kSmallestStep))
    return InvalidValue("the step is ", step, "; it must be at least ", kSmallestStep);
  if (!FollowsKeys(series)) return absl::OkStatus();
  if (step != std::floor(step))
    return InvalidValue("the step is ", step, "; over keys it must be whole");
  if (series.on_multiples())
    return InvalidValue("ghosts lie on multiples of the step or on keys, not both");
  if (step * std::max(1.0, 0.0 + series.before() + series.after()) > kMaxKeysPassed)
    return LimitExceeded("the ghosts would reach over more than ", kMaxKeysPassed, " keys");
  return absl::OkStatus();
}

absl::Status CheckFrames(const v1::GhostSeries& series) {
  if (series.before() < 0 || series.after() < 0)
    return InvalidValue("the counts of ghosts before and after must not be negative");
  RETURN_IF_ERROR(CheckStep(series));
  RETURN_IF_ERROR(CheckRange(series.range()));
  for (const auto* frames : {&series.frames(), &series.relative_frames()}) {
    for (const double frame : *frames) RETURN_IF_ERROR(CheckFrame(frame, "a ghost's frame"));
  }
  for (const int type : series.key_types()) {
    RETURN_IF_ERROR(CheckEnum(type, v1::KeyType_MAX, "a key type"));
    if (type == v1::KEY_TYPE_UNSPECIFIED) return InvalidValue("a key type is unspecified");
  }
  return absl::OkStatus();
}

absl::Status CheckSeries(const v1::GhostSeries& series) {
  if (!series.name().empty()) RETURN_IF_ERROR(CheckName(series.name(), "its name"));
  RETURN_IF_ERROR(CheckFrames(series));
  RETURN_IF_ERROR(CheckOffset(series.offset(), "the offset"));
  RETURN_IF_ERROR(CheckEnum(series.compare_with().latest(), v1::Latest_MAX, "the latest version"));
  if (!series.has_shared_draft()) return absl::OkStatus();
  if (series.has_locked_revision() || series.has_compare_with()) {
    return InvalidValue(
        "a shared draft lies over the head, so it can be neither locked nor compared with");
  }
  return CheckName(series.shared_draft().user(), "the user of the shared draft");
}

absl::Status CheckSpread(const v1::GhostSpread& spread) {
  const v1::GhostOffset& step = spread.step();
  RETURN_IF_ERROR(CheckOffset(step, "the spread"));
  const auto is_set = [](float number) { return number != 0; };
  if (spread.automatic() && std::ranges::none_of(step.world(), is_set) &&
      std::ranges::none_of(step.screen(), is_set)) {
    return InvalidValue("an automatic spread needs a direction, in the world or on the screen");
  }
  return absl::OkStatus();
}

absl::Status CheckSaved(const v1::GhostSettings& settings) {
  RETURN_IF_ERROR(CheckGhostSettings(settings));
  for (const v1::GhostSeries& series : settings.series()) {
    if (series.compare_with().data_block().empty() && !series.compare_with().has_state()) continue;
    return InvalidValue(
        "saved ghosts may compare only with a revision or version of the scene itself");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckGhostCount(double count) {
  if (count <= kMaxGhosts) return absl::OkStatus();
  return LimitExceeded(count, " ghosts are asked for; the limit is ", kMaxGhosts);
}

std::string DescribeSeries(const v1::GhostSettings& settings, int position) {
  const std::string& name = settings.series(position).name();
  return name.empty() ? Text("series ", position) : Text("series ", Quoted(name));
}

absl::Status CheckGhostSettings(const v1::GhostSettings& settings) {
  if (settings.series_size() > kMaxSeries) {
    return LimitExceeded("the ghosts have ", settings.series_size(), " series; the limit is ",
                         kMaxSeries);
  }
  RETURN_IF_ERROR(CheckEnum(settings.values(), v1::GhostValues_MAX, "the choice of values"));
  RETURN_IF_ERROR(CheckSpread(settings.spread()));
  absl::flat_hash_set<std::string_view> names;
  double count = 0;
  for (int i = 0; i < settings.series_size(); ++i) {
    const v1::GhostSeries& series = settings.series(i);
    if (const absl::Status status = CheckSeries(series); !status.ok())
      return settings.series_size() == 1 ? status
                                         : WithContext(status, DescribeSeries(settings, i));
    if (!series.name().empty() && !names.insert(series.name()).second)
      return InvalidValue("two series of ghosts are called ", Quoted(series.name()));
    count += 0.0 + series.before() + series.after() + series.frames_size() +
             series.relative_frames_size();
    if (series.has_range() && !FollowsKeys(series)) {
      const double length = series.range().end() - series.range().start();
      count += std::floor(length / (series.step() == 0 ? 1 : series.step())) +
               (series.on_multiples() ? 0 : 1);
    }
  }
  return CheckGhostCount(count);
}

absl::Status CheckSavedGhosts(const v1::Scene& scene) {
  if (scene.ghosts_size() > kMaxSaved) {
    return LimitExceeded("the scene has ", scene.ghosts_size(), " ghost settings; the limit is ",
                         kMaxSaved);
  }
  absl::flat_hash_set<std::string_view> names;
  for (const v1::GhostSettings& settings : scene.ghosts()) {
    RETURN_IF_ERROR(CheckName(settings.name(), "the name of saved ghost settings"));
    if (!names.insert(settings.name()).second)
      return InvalidValue("two ghost settings are called ", Quoted(settings.name()));
    RETURN_IF_ERROR(
        WithContext(CheckSaved(settings), Text("ghost settings ", Quoted(settings.name()))));
  }
  return absl::OkStatus();
}

}  // namespace pegbar::model
