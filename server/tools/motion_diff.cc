#include "server/tools/motion_diff.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "absl/container/flat_hash_set.h"
#include "server/eval/cast.h"
#include "server/eval/columns.h"
#include "server/eval/evaluator.h"
#include "server/eval/times.h"
#include "server/model/check.h"
#include "server/model/error.h"
#include "server/model/key_difference.h"
#include "server/model/limits.h"

namespace pegbar::tools {
namespace {

constexpr double kUsualSamples = 100'000;
constexpr int64_t kMostSamples = 1'000'000;
constexpr double kRelativeTolerance = 1e-5;
constexpr double kScaleTolerance = 1e-4;
constexpr double kUsualDegrees = 0.01;
constexpr double kDegreesInRadian = 180 / std::numbers::pi;

// One side's poses in one format.
struct Player {
  static absl::StatusOr<Player> Open(const MotionSide& side, v1::PoseFormat format) {
    v1::PoseQuery query = side.query;
    query.set_format(format);
    ASSIGN_OR_RETURN(const eval::ProgramPtr program, eval::Compile(side.snapshot, query));
    return Player{program,
                  eval::ColumnsOf(*program),
                  {side.snapshot, program},
                  std::vector<float>(program->layout.pose_size())};
  }
  absl::Status Play(double frame) { return evaluator.Evaluate({&frame, 1}, pose.data()); }
  std::span<const float> Of(int column) const {
    return std::span(pose).subspan(columns[column].offset, columns[column].width);
  }

  eval::ProgramPtr program;
  eval::Columns columns;
  eval::Evaluator evaluator;
  std::vector<float> pose;
};

// Leaves out what the world matrices show, and the joints of a source that its player lacks. The
// transforms that remain are such as the controls of a DCC's rig.
void KeepOtherProperties(Player& player) {
  absl::flat_hash_set<std::pair<const eval::Performer*, const eval::Property*>> of_joints;
  for (const eval::Performer& performer : player.program->performers) {
    if (!performer.score) continue;
    for (const eval::Source& source : performer.score->sources) {
      for (const eval::BoundChannel& channel : source.channels) {
        const model::Path& path = channel.name->path;
        if (path.moves_joint && source.scope->skeleton.Find(path.joint))
          of_joints.emplace(&performer, performer.figure.Find(*channel.name));
      }
    }
  }
  std::erase_if(player.columns, [&](const eval::Column& column) {
    const eval::Performer& performer = player.program->performers[column.performer];
    const eval::Property* property = column.pick->property;
    if (property->role == model::Role::kOther || !performer.spatial) return false;
    return property->transform < std::ssize(performer.figure.transforms) ||
           property->transform == performer.figure.root_transform ||
           of_joints.contains({&performer, property});
  });
}

// Both sides in one format.
struct Pair {
  static absl::StatusOr<Pair> Open(const MotionSide& before, const MotionSide& after,
                                   v1::PoseFormat format) {
    ASSIGN_OR_RETURN(Player old, Player::Open(before, format));
    ASSIGN_OR_RETURN(Player now, Player::Open(after, format));
    if (format == v1::POSE_FORMAT_PROPERTY_VALUES) {
      KeepOtherProperties(old);
      KeepOtherProperties(now);
    }
    std::vector<int> matches =
        eval::MatchColumns(*now.program, now.columns, *old.program, old.columns);
    const model::RateChange rate(now.program->layout.rate(), old.program->layout.rate());
    return Pair{std::move(old), std::move(now), std::move(matches), rate};
  }

  absl::Status Play(double frame) {
    const double same_time = to_before.none() ? frame : model::Snap(to_before.Forward(frame));
    RETURN_IF_ERROR(before.Play(std::clamp(same_time, -model::kMaxFrame, model::kMaxFrame)));
    return after.Play(frame);
  }

  std::vector<std::string> OnlyBefore() const {
    std::vector<bool> matched(before.columns.size());
    for (const int match : matches) {
      if (match >= 0) matched[match] = true;
    }
    std::vector<std::string> names;
    for (size_t i = 0; i < matched.size(); ++i) {
      if (!matched[i]) names.emplace_back(before.columns[i].name);
    }
    return names;
  }

  Player before;
  Player after;
  std::vector<int> matches;  // For each of the later side's columns.
  model::RateChange to_before;
};

struct Gap {
  double distance = 0;
  double degrees = 0;
  double scale = 0;
};

double ScaleGap(const Eigen::Array3d& a, const Eigen::Array3d& b) {
  return ((a - b).abs() / a.abs().max(b.abs()).max(1e-30)).maxCoeff();
}

// `unit` turns the lengths of `a` into those of `b`.
Gap GapOfMatrices(std::span<const float> a, std::span<const float> b, double unit) {
  using Matrix = Eigen::Matrix<float, 3, 4, Eigen::RowMajor>;
  const Eigen::Matrix<double, 3, 4> x = Matrix::Map(a.data()).cast<double>();
  const Eigen::Matrix<double, 3, 4> y = Matrix::Map(b.data()).cast<double>();
  Eigen::Array3d x_lengths;
  Eigen::Array3d y_lengths;
  double squares = 0;
  for (int axis = 0; axis < 3; ++axis) {
    x_lengths[axis] = x.col(axis).norm();
    y_lengths[axis] = y.col(axis).norm();
    if (x_lengths[axis] > 0 && y_lengths[axis] > 0)
      squares += (x.col(axis) / x_lengths[axis] - y.col(axis) / y_lengths[axis]).squaredNorm();
  }
  // The axes of two rotations θ apart differ by √8 · sin(θ / 2) in all, which is exact for small θ
  // too.
  return {(unit * x.col(3) - y.col(3)).norm(),
          2 * std::asin(std::min(1.0, std::sqrt(squares / 8))) * kDegreesInRadian,
          ScaleGap(x_lengths, y_lengths)};
}

Gap GapOfTransforms(std::span<const float> a, std::span<const float> b, double unit) {
  const auto three = [](std::span<const float> n) { return Eigen::Vector3d(n[0], n[1], n[2]); };
  const auto rotation = [](std::span<const float> n) {
    return Eigen::Quaterniond(n[3], n[4], n[5], n[6]);
  };
  return {(unit * three(a) - three(b)).norm(),
          rotation(a).angularDistance(rotation(b)) * kDegreesInRadian,
          ScaleGap(three(a.last(3)), three(b.last(3)))};
}

// Of values that differ only by rounding, the first stays: the joint that turns, and not its child.
bool Raise(v1::Peak& peak, double value, double frame) {
  if (value <= peak.value() * (1 + kRelativeTolerance)) return false;
  peak.set_value(value);
  peak.set_frame(frame);
  return true;
}

v1::PropertyValue ValueOf(const Player& player, int column) {
  const std::span<const float> numbers = player.Of(column);
  v1::PropertyValue value;
  if (model::HasNames(player.columns[column].pick->property->kind)) {
    value.set_name(player.program->layout.names(static_cast<int>(numbers[0])));
  } else {
    value.mutable_numbers()->Add(numbers.begin(), numbers.end());
  }
  return value;
}

// 0 within the tolerance.
double ChangeOf(const v1::PropertyValue& a, const v1::PropertyValue& b) {
  if (a.name() != b.name() || a.numbers().empty() != b.numbers().empty()) return 1;
  double largest = 0;
  for (int c = 0; c < std::max(a.numbers_size(), b.numbers_size()); ++c) {
    const double x = c < a.numbers_size() ? a.numbers(c) : 0;
    const double y = c < b.numbers_size() ? b.numbers(c) : 0;
    if (std::abs(x - y) > kRelativeTolerance * std::max(1.0, std::abs(y)))
      largest = std::max(largest, std::abs(x - y));
  }
  return largest;
}

class Comparer {
 public:
  Comparer(Pair world, Pair local, Pair values, const v1::Comparison& comparison)
      : world_(std::move(world)),
        local_(std::move(local)),
        values_(std::move(values)),
        comparison_(comparison),
        targets_(world_.matches.size()),
        properties_(values_.matches.size()) {
    const double old_unit = world_.before.program->MetersPerUnit();
    const double unit = world_.after.program->MetersPerUnit();
    if (old_unit > 0 && unit > 0) unit_ = old_unit / unit;
  }

  absl::Status Sample(double frame) {
    ASSIGN_OR_RETURN(const bool moved, SampleTargets(frame));
    ASSIGN_OR_RETURN(const bool changed, SampleProperties(frame));
    moved || changed ? anywhere_.Add(frame) : anywhere_.Break();
    return absl::OkStatus();
  }

  void Report(bool with_deleted, MotionDiff& diff) && {
    v1::MotionSummary& summary = diff.summary;
    Gather(world_, targets_, with_deleted, &v1::TargetDifference::mutable_target, diff.targets);
    Gather(values_, properties_, with_deleted, &v1::PropertyDifference::mutable_path,
           diff.properties);
    for (const v1::TargetDifference& target : diff.targets) {
      if (Raise(*summary.mutable_distance(), target.distance().value(), target.distance().frame()))
        summary.set_farthest_target(target.target());
      if (Raise(*summary.mutable_degrees(), target.degrees().value(), target.degrees().frame()))
        summary.set_most_turned_target(target.target());
    }
    summary.set_target_count(static_cast<int>(diff.targets.size()));
    summary.set_property_count(static_cast<int>(diff.properties.size()));
    *summary.mutable_frames() = anywhere_.ranges();
  }

 private:
  template <typename Difference>
  struct Tally {
    Difference difference;
    model::FrameRuns frames;
  };

  template <typename Difference>
  static void Gather(const Pair& pair, std::vector<Tally<Difference>>& tallies, bool with_deleted,
                     std::string* (Difference::*name)(), std::vector<Difference>& found) {
    for (size_t i = 0; i < tallies.size(); ++i) {
      if (pair.matches[i] >= 0 && tallies[i].frames.ranges().empty()) continue;
      Difference& difference = found.emplace_back(std::move(tallies[i].difference));
      *(difference.*name)() = pair.after.columns[i].name;
      difference.set_kind(pair.matches[i] < 0 ? v1::CHANGE_KIND_CREATED : v1::CHANGE_KIND_UPDATED);
      *difference.mutable_frames() = tallies[i].frames.ranges();
    }
    if (!with_deleted) return;
    for (std::string& gone : pair.OnlyBefore()) {
      *(found.emplace_back().*name)() = std::move(gone);
      found.back().set_kind(v1::CHANGE_KIND_DELETED);
    }
  }

  Gap Tolerance() const {
    float reach = 1;
    for (size_t i = 3; i < world_.after.pose.size(); i += 4)
      reach = std::max(reach, std::abs(world_.after.pose[i]));
    return {comparison_.has_distance_tolerance() ? comparison_.distance_tolerance()
                                                 : kRelativeTolerance * reach,
            comparison_.has_degrees_tolerance() ? comparison_.degrees_tolerance() : kUsualDegrees,
            kScaleTolerance};
  }

  static bool Passes(const Gap& gap, const Gap& most) {
    return gap.distance > most.distance || gap.degrees > most.degrees || gap.scale > most.scale;
  }

  absl::StatusOr<bool> SampleTargets(double frame) {
    RETURN_IF_ERROR(world_.Play(frame));
    const Gap tolerance = Tolerance();
    bool any = false;
    for (int i = 0; i < std::ssize(targets_); ++i) {
      const int match = world_.matches[i];
      auto& [difference, frames] = targets_[i];
      const bool same = match < 0 || (unit_ == 1 && std::ranges::equal(world_.before.Of(match),
                                                                       world_.after.Of(i)));
      const Gap gap =
          same ? Gap() : GapOfMatrices(world_.before.Of(match), world_.after.Of(i), unit_);
      const bool differs = Passes(gap, tolerance);
      differs ? frames.Add(frame) : frames.Break();
      if (!differs) continue;
      if (!std::exchange(any, true)) RETURN_IF_ERROR(local_.Play(frame));
      if (gap.distance > tolerance.distance)
        Raise(*difference.mutable_distance(), gap.distance, frame);
      if (gap.degrees > tolerance.degrees) Raise(*difference.mutable_degrees(), gap.degrees, frame);
      if (gap.scale > tolerance.scale) Raise(*difference.mutable_scale(), gap.scale, frame);
      if (Passes(GapOfTransforms(local_.before.Of(match), local_.after.Of(i), unit_),
                 Rounding(tolerance)))
        difference.set_changed_itself(true);
    }
    return any;
  }

  // A joint may turn by less than the caller cares for, and still be why others move by more.
  static Gap Rounding(const Gap& tolerance) {
    return {std::min(tolerance.distance, 1e-4), std::min(tolerance.degrees, kUsualDegrees),
            kScaleTolerance};
  }

  absl::StatusOr<bool> SampleProperties(double frame) {
    if (properties_.empty()) return false;
    RETURN_IF_ERROR(values_.Play(frame));
    bool any = false;
    for (int i = 0; i < std::ssize(properties_); ++i) {
      if (values_.matches[i] < 0) continue;
      v1::PropertyValue old = ValueOf(values_.before, values_.matches[i]);
      v1::PropertyValue now = ValueOf(values_.after, i);
      auto& [difference, frames] = properties_[i];
      const double change = ChangeOf(old, now);
      const bool differs = change > 0;
      any |= differs;
      differs ? frames.Add(frame) : frames.Break();
      if (!differs || !Raise(*difference.mutable_change(), change, frame)) continue;
      *difference.mutable_before() = std::move(old);
      *difference.mutable_after() = std::move(now);
    }
    return any;
  }

  Pair world_;
  Pair local_;
  Pair values_;
  const v1::Comparison& comparison_;
  double unit_ = 1;
  std::vector<Tally<v1::TargetDifference>> targets_;
  std::vector<Tally<v1::PropertyDifference>> properties_;
  model::FrameRuns anywhere_;
};

// Sets the summary's range and step.
absl::StatusOr<eval::FrameSequence> ChooseFrames(const MotionSide& before, const MotionSide& after,
                                                 const Pair& pair, const v1::Comparison& comparison,
                                                 MotionDiff& diff) {
  std::optional<v1::FrameRange> range = comparison.range();
  if (!comparison.has_range()) {
    ASSIGN_OR_RETURN(range, eval::PlayedRange(after.snapshot, after.query));
    ASSIGN_OR_RETURN(const auto old, eval::PlayedRange(before.snapshot, before.query));
    if (old)
      eval::Cover(*old, {pair.before.program->layout.rate(), pair.after.program->layout.rate()},
                  range);
    // Whole frames are the ones that get rendered.
    if (range) range->set_start(std::floor(range->start()));
    if (range) range->set_end(std::ceil(range->end()));
  }
  v1::MotionSummary& summary = diff.summary;
  *summary.mutable_range() = range.value_or(v1::FrameRange());
  summary.set_step(comparison.step());
  if (summary.step() == 0) {
    summary.set_step(std::max(
        1.0, std::ceil((summary.range().end() - summary.range().start()) / kUsualSamples)));
    if (summary.step() > 1) {
      diff.warnings.push_back(model::Text("the range is long, so frames are compared ",
                                          summary.step(),
                                          " apart; give a shorter range to see them all"));
    }
  }
  ASSIGN_OR_RETURN(auto frames, eval::FrameSequence::From(summary.range(), summary.step()));
  if (frames.size() <= kMostSamples) return frames;
  return model::LimitExceeded("the comparison has ", frames.size(), " samples; the limit is ",
                              kMostSamples);
}

}  // namespace

absl::Status CheckComparison(const v1::Comparison& comparison) {
  RETURN_IF_ERROR(model::CheckRange(comparison.range()));
  for (const auto& [number, what] :
       {std::pair(comparison.step(), "step"),
        std::pair(comparison.distance_tolerance(), "tolerance of distance"),
        std::pair(comparison.degrees_tolerance(), "tolerance in degrees")}) {
    if (!std::isfinite(number) || number < 0)
      return model::InvalidValue("the ", what, " is ", number,
                                 "; it must be finite and not negative");
  }
  return absl::OkStatus();
}

absl::StatusOr<MotionDiff> CompareMotion(const MotionSide& before, const MotionSide& after,
                                         const v1::Comparison& comparison) {
  ASSIGN_OR_RETURN(Pair world, Pair::Open(before, after, v1::POSE_FORMAT_WORLD_MATRICES));
  MotionDiff diff;
  ASSIGN_OR_RETURN(const auto frames, ChooseFrames(before, after, world, comparison, diff));
  diff.summary.set_meters_per_unit(world.after.program->MetersPerUnit());
  if (world.before.program->digest == world.after.program->digest) return diff;
  const auto& old_warnings = world.before.program->layout.warnings();
  std::ranges::copy_if(
      world.after.program->layout.warnings(), std::back_inserter(diff.new_warnings),
      [&](const std::string& text) { return std::ranges::count(old_warnings, text) == 0; });
  if (!world.to_before.none())
    diff.warnings.emplace_back(
        "the frame rates differ, so the two are compared at the same seconds");
  ASSIGN_OR_RETURN(Pair local, Pair::Open(before, after, v1::POSE_FORMAT_LOCAL_TRANSFORMS));
  ASSIGN_OR_RETURN(Pair values, Pair::Open(before, after, v1::POSE_FORMAT_PROPERTY_VALUES));
  Comparer comparer(std::move(world), std::move(local), std::move(values), comparison);
  for (const double frame : frames.Slice(0, frames.size())) RETURN_IF_ERROR(comparer.Sample(frame));
  std::move(comparer).Report(!eval::IsNarrowed(after.query), diff);
  return diff;
}

}  // namespace pegbar::tools
