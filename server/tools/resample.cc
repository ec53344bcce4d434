#include "server/tools/resample.h"

#include <algorithm>
#include <numeric>

#include "absl/container/inlined_vector.h"
#include "server/eval/timeline.h"
#include "server/model/error.h"

namespace pegbar::tools {
namespace {

using Column = PropertyReader::Column;
using Pose = std::vector<float>;

constexpr int64_t kMaxValues = 20'000'000;
constexpr int64_t kMaxEvaluations = 8'000'000;
constexpr int64_t kMaxValuesEvaluated = 2'000'000'000;
constexpr double kCloseBeside = kJumpWidth / 2;

absl::Status TooMany() {
  return model::LimitExceeded(
      "the motion needs too many keys: the limits are ", kMaxValues, " numbers keyed and ",
      kMaxEvaluations,
      " poses evaluated, or fewer of a large figure; give a shorter range, a longer step or a "
      "wider tolerance");
}

double NumberDistance(std::span<const float> a, std::span<const float> b) {
  double worst = 0;
  for (size_t c = 0; c < std::min(a.size(), b.size()); ++c) {
    worst = std::max(worst, std::abs(double{a[c]} - b[c]) - 5e-7 * std::abs(a[c]));
  }
  return worst;
}

void Tidy(std::vector<double>& frames) {
  std::ranges::sort(frames);
  frames.erase(std::ranges::unique(frames).begin(), frames.end());
}

class Resampler {
 public:
  Resampler(PropertyReader& reader, std::span<const Column> columns,
            std::span<const double> of_interest, double tolerance)
      : reader_(reader), of_interest_(of_interest), tolerance_(tolerance) {
    for (const Column& column : columns) result_.properties.push_back({column});
  }

  absl::StatusOr<Resampled> Run(std::span<const double> grid) && {
    std::vector<Samples*> all;
    all.reserve(result_.properties.size());
    for (Samples& samples : result_.properties) all.push_back(&samples);
    ASSIGN_OR_RETURN(Point from, At(grid.front()));
    for (Samples* samples : all) Append(from, *samples);
    for (const double frame : grid.subspan(1)) {
      ASSIGN_OR_RETURN(Point to, At(frame));
      RETURN_IF_ERROR(Refine(from, to, all));
      from = std::move(to);
    }
    if (values_ > kMaxValues) return TooMany();
    Tidy(result_.tested);
    std::ranges::sort(jumps_);
    auto jump = jumps_.begin();
    std::erase_if(result_.tested, [&](double frame) {
      while (jump != jumps_.end() && jump->second <= frame) ++jump;
      return jump != jumps_.end() && jump->first < frame;
    });
    return std::move(result_);
  }

 private:
  struct Point {
    double frame;
    Pose pose;
  };

  absl::StatusOr<Point> At(double frame) {
    const int64_t evaluations = std::ssize(result_.tested);
    if (values_ > kMaxValues || evaluations > kMaxEvaluations ||
        evaluations * reader_.program().layout.pose_size() > kMaxValuesEvaluated) {
      return TooMany();
    }
    ASSIGN_OR_RETURN(Pose pose, reader_.At(frame));
    result_.tested.push_back(frame);
    return Point{frame, std::move(pose)};
  }

  void Append(const Point& point, Samples& samples) {
    const std::span<const float> value = samples.column.In(point.pose);
    const bool discrete = model::IsDiscrete(samples.column.property->kind);
    if (discrete && !samples.values.empty() && samples.values.back() == value[0]) return;
    samples.frames.push_back(point.frame);
    samples.values.insert(samples.values.end(), value.begin(), value.end());
    samples.holds.push_back(discrete);
    values_ += std::ssize(value);
  }

  // How far the motion at `probe` is from keys at `from` and `to`.
  static double Error(const Column& column, const Point& from, const Point& to,
                      const Point& probe) {
    const std::span<const float> a = column.In(from.pose);
    const std::span<const float> b = column.In(to.pose);
    const std::span<const float> truth = column.In(probe.pose);
    if (model::IsDiscrete(column.property->kind)) return a[0] == truth[0] ? 0 : HUGE_VAL;
    const double share = (probe.frame - from.frame) / (to.frame - from.frame);
    if (column.is_whole_rotation() && column.property->role == model::Role::kQuaternion) {
      return column.RotationOf(a)
          .slerp(share, column.RotationOf(b))
          .angularDistance(column.RotationOf(truth));
    }
    absl::InlinedVector<float, 4> line(a.size());
    for (size_t c = 0; c < a.size(); ++c)
      line[c] = static_cast<float>(std::lerp(double{a[c]}, double{b[c]}, share));
    return std::max(NumberDistance(line, truth), Distance(column, line, column, truth));
  }

  // Nearly all of the change between two points lies between one of them and `beside` it.
  bool Jumps(const Column& column, const Point& at, const Point& beside, const Point& other) const {
    const auto apart = [&](const Point& point) {
      if (model::IsDiscrete(column.property->kind))
        return column.In(at.pose)[0] == column.In(point.pose)[0] ? 0 : HUGE_VAL;
      return Distance(column, column.In(at.pose), column, column.In(point.pose));
    };
    return apart(beside) > tolerance_ && apart(beside) >= 0.1 * apart(other);
  }

  // Appends the keys after `from`, up to and with `to`. An end that was split off once as a jump is
  // not tried again, so that the halving goes on.
  absl::Status Refine(const Point& from, const Point& to, const std::vector<Samples*>& open,
                      std::array<bool, 2> may_jump = {true, true}) {
    const double length = to.frame - from.frame;
    if (length <= kJumpWidth) {
      for (Samples* samples : open) {
        samples->holds.back() = true;
        Append(to, *samples);
      }
      jumps_.emplace_back(from.frame, to.frame);
      return absl::OkStatus();
    }
    const auto first = std::ranges::upper_bound(of_interest_, from.frame + curve::kOnKeyDistance);
    const auto last = std::lower_bound(first, of_interest_.end(), to.frame - curve::kOnKeyDistance);
    // The first three are where it may be split.
    std::vector<double> frames = {
        from.frame + kCloseBeside,
        to.frame - kCloseBeside,
        first == last ? from.frame + length / 2 : first[(last - first) / 2],
        from.frame + length / 4,
        from.frame + length / 2,
        to.frame - length / 4};
    if (first == last) frames.erase(frames.begin() + 4);
    frames.insert(frames.end(), first, last);
    std::vector<Point> splits;
    std::vector<bool> fails(open.size());
    for (const double frame : frames) {
      ASSIGN_OR_RETURN(Point probe, At(frame));
      for (size_t i = 0; i < open.size(); ++i) {
        fails[i] = fails[i] || Error(open[i]->column, from, to, probe) > tolerance_;
      }
      if (splits.size() < 3) splits.push_back(std::move(probe));
    }
    std::array<std::vector<Samples*>, 3> by_split;
    for (size_t i = 0; i < open.size(); ++i) {
      const Column& column = open[i]->column;
      if (!fails[i]) {
        Append(to, *open[i]);
      } else if (may_jump[0] && Jumps(column, from, splits[0], to)) {
        by_split[0].push_back(open[i]);
      } else {
        by_split[may_jump[1] && Jumps(column, to, splits[1], from) ? 1 : 2].push_back(open[i]);
      }
    }
    for (size_t split = 0; split < by_split.size(); ++split) {
      if (by_split[split].empty()) continue;
      RETURN_IF_ERROR(Refine(from, splits[split], by_split[split], {may_jump[0], split == 2}));
      RETURN_IF_ERROR(Refine(splits[split], to, by_split[split], {split == 2, may_jump[1]}));
    }
    return absl::OkStatus();
  }

  PropertyReader& reader_;
  const std::span<const double> of_interest_;
  const double tolerance_;
  Resampled result_;
  std::vector<std::pair<double, double>> jumps_;
  int64_t values_ = 0;
};

}  // namespace

void Samples::TrimTo(const v1::FrameRange& range) {
  const ptrdiff_t width = column.property->width;
  const auto same = [&](auto at) { return std::equal(at, at + width, at + width); };
  if (frames.size() > 1 && frames.back() > range.end() && same(values.end() - 2 * width)) {
    frames.pop_back();
    holds.pop_back();
    values.resize(values.size() - width);
  }
  if (frames.size() > 1 && frames.front() < range.start() && same(values.begin())) {
    frames.erase(frames.begin());
    holds.erase(holds.begin());
    values.erase(values.begin(), values.begin() + width);
  }
}

void Samples::HoldUntil(double frame) {
  if (frames.back() >= frame) return;
  const std::vector last(values.end() - column.property->width, values.end());
  frames.push_back(frame);
  holds.push_back(true);
  values.insert(values.end(), last.begin(), last.end());
}

absl::StatusOr<std::vector<double>> FramesOfInterest(const model::Snapshot& snapshot,
                                                     const PropertyReader& reader,
                                                     const v1::FrameRange& range) {
  std::vector<double> frames;
  size_t tidy_at = 1 << 16;
  const auto add_keys = [&](const model::Record& channel,
                            const eval::Passage& passage) -> absl::Status {
    const model::KeyTree tree(snapshot, channel);
    ASSIGN_OR_RETURN(const model::KeySpan span, KeysWithin(tree, passage));
    ASSIGN_OR_RETURN(const model::KeyRun keys, tree.Read(span));
    for (const curve::Key& key : keys.curve(0)) frames.push_back(passage.ToTop(key.frame));
    // Modifiers may put a key on any frame.
    const double length =
        channel.modifiers.empty() ? 0 : std::floor(passage.end) - std::ceil(passage.start) + 1;
    if (length > kMaxEvaluations) return TooMany();
    for (int i = 0; i < length; ++i) frames.push_back(passage.ToTop(std::ceil(passage.start) + i));
    if (frames.size() < tidy_at) return absl::OkStatus();
    Tidy(frames);
    tidy_at += 2 * frames.size();
    return std::ssize(frames) > kMaxEvaluations ? TooMany() : absl::OkStatus();
  };
  const auto on_source = [&](const eval::Source& source,
                             const eval::Passage& passage) -> absl::Status {
    frames.insert(frames.end(), {passage.ToTop(passage.start), passage.ToTop(passage.end)});
    for (const eval::BoundChannel& channel : source.channels)
      RETURN_IF_ERROR(add_keys(*channel.record, passage));
    return absl::OkStatus();
  };
  const auto on_layer = [&](const eval::Passage& passage) -> absl::Status {
    std::vector<std::string> owners = {
        model::ChannelPrefix(passage.layer->settings().id(), model::kOfLayer)};
    for (const eval::ScoreStrip& strip : passage.layer->strips) {
      owners.push_back(model::ChannelPrefix(strip.settings().id(), model::kOfStrip));
      for (const double end : {strip.timing.start, strip.timing.end}) {
        if (end >= passage.start && end <= passage.end) frames.push_back(passage.ToTop(end));
      }
    }
    for (const std::string& owner : owners) {
      for (const model::RecordPtr& own : passage.layer->animation().Scan(owner))
        RETURN_IF_ERROR(add_keys(*own, passage));
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(WalkTimeline(snapshot, *reader.performer().score, range.start(), range.end(),
                               {&reader.program().stack, on_source, on_layer}));
  Tidy(frames);
  return frames;
}

absl::StatusOr<Resampled> Resample(PropertyReader& reader, std::span<const Column> columns,
                                   std::span<const double> grid,
                                   std::span<const double> of_interest, double tolerance) {
  return Resampler(reader, columns, of_interest, tolerance).Run(grid);
}

double Distance(const Column& a, std::span<const float> in_a, const Column& b,
                std::span<const float> in_b) {
  const double angle =
      a.poses && b.poses ? a.RotationOf(in_a).angularDistance(b.RotationOf(in_b)) : 0;
  return a.is_whole_rotation() && b.is_whole_rotation()
             ? angle
             : std::max(angle, NumberDistance(in_a, in_b));
}

}  // namespace pegbar::tools
