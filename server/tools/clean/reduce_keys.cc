#include <algorithm>
#include <cmath>

#include "server/model/cancellation.h"
#include "server/tools/clean/reduction_input.h"
#include "server/tools/clean/result.h"
#include "server/tools/clean/series.h"
#include "server/tools/motion/anatomy.h"
#include "server/tools/motion/repeat.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"
#include "server/tools/planners.h"

namespace pegbar::tools {
namespace {

using solve::FitKey;

constexpr char kLayerName[] = "Reduce";
constexpr double kUsualMeters = 1e-3;
constexpr double kUsualSkin = 30;
constexpr double kUsualValueTolerance = 1e-3;
constexpr double kLargest = 1e12;
constexpr int kMostAttempts = 5;

// Shares of a tolerance. An error that is a parabola within each frame can rise by 8% between the
// four samples that are fitted, and by 2% between the eight that are verified.
constexpr double kFitted = 0.91;
constexpr double kVerified = 0.98;

void AddHandle(double frames, double slope, google::protobuf::RepeatedField<float>& handles) {
  handles.Add(static_cast<float>(frames));
  handles.Add(static_cast<float>(frames * slope));
}

v1::Interpolation InterpolationOf(const FitKey& from, const FitKey& to, double frames) {
  if (from.holds) return v1::INTERPOLATION_CONSTANT;
  const double rise = to.value - from.value;
  const double bend =
      std::abs(from.slope_out * frames - rise) + std::abs(to.slope_in * frames - rise);
  const bool straight = bend <= 2e-6 * std::max(std::abs(from.value), std::abs(to.value));
  return straight && !from.smooth && !to.smooth ? v1::INTERPOLATION_LINEAR
                                                : v1::INTERPOLATION_BEZIER;
}

ChannelKeys KeysOf(std::span<const FitKey> fitted, std::span<const double> frames,
                   const CurvePlace& place) {
  ChannelKeys made{model::Path{.property = place.property, .index = place.component}.ToString(),
                   {},
                   v1::CHANNEL_KIND_FCURVE,
                   {},
                   place.order};
  v1::Keys& keys = made.keys;
  for (size_t k = 0; k < fitted.size(); ++k) {
    const FitKey& key = fitted[k];
    const FitKey& next = fitted[std::min(k + 1, fitted.size() - 1)];
    const double frame = frames[key.sample];
    const double before = k > 0 ? frame - frames[fitted[k - 1].sample] : 0;
    const double after = frames[next.sample] - frame;
    keys.add_frames(frame);
    keys.add_values(static_cast<float>(key.value));
    keys.add_interpolations(after > 0 ? InterpolationOf(key, next, after)
                                      : keys.interpolations(static_cast<int>(k) - 1));
    keys.add_left_types(key.smooth ? v1::HANDLE_TYPE_ALIGNED : v1::HANDLE_TYPE_FREE);
    AddHandle(-(k > 0 ? before : after) / 3, k > 0 ? key.slope_in : key.slope_out,
              *keys.mutable_left_handles());
    AddHandle((after > 0 ? after : before) / 3, after > 0 ? key.slope_out : key.slope_in,
              *keys.mutable_right_handles());
  }
  *keys.mutable_right_types() = keys.left_types();
  if (place.old_keys == 0) return made;
  // The segments on either side stay as they were.
  const int last = keys.frames_size() - 1;
  keys.set_left_handles(0, place.first_key.left.frames);
  keys.set_left_handles(1, place.first_key.left.value);
  keys.set_right_handles(2 * last, place.last_key.right.frames);
  keys.set_right_handles(2 * last + 1, place.last_key.right.value);
  keys.set_interpolations(last, static_cast<v1::Interpolation>(place.last_key.interpolation));
  return made;
}

struct Tolerances {
  double world;
  double skin;
  double value;
};

// How far a result is from the original.
struct Verdict {
  double deviation = 0;
  double worst_share = 0;  // Of the tolerance that applies.
  std::string worst_place;
  std::vector<double> failing_frames;
};

// Compares what the evaluator gives before and after.
class Verifier {
 public:
  explicit Verifier(const Tolerances& tolerances) : tolerances_(tolerances) {}

  // On the frames that were fitted, and half way between them.
  absl::StatusOr<Verdict> Run(const MotionSource& before, const MotionSource& after,
                              const model::Record& slot, std::span<const double> fitted) && {
    constexpr size_t kAtOnce = 1024;
    for (size_t first = 0; first < fitted.size(); first += kAtOnce) {
      std::vector<double> frames;
      for (size_t i = first; i < std::min(first + kAtOnce, fitted.size()); ++i) {
        frames.push_back(fitted[i]);
        if (i + 1 < fitted.size() && fitted[i + 1] - fitted[i] >= solve::kJumpTime)
          frames.push_back((fitted[i] + fitted[i + 1]) / 2);
      }
      RETURN_IF_ERROR(model::ReportProgress("verifying", first, fitted.size()));
      // Or each piece would report its own progress.
      const model::Cancellation::Scope quietly(nullptr);
      ASSIGN_OR_RETURN(const Motion old, before.Read(slot, frames));
      ASSIGN_OR_RETURN(const Motion now, after.Read(slot, frames));
      CompareJoints(old, now);
      CompareProperties(old, now);
    }
    return std::move(verdict_);
  }

 private:
  template <typename Describe>
  void Note(double share, double frame, const Describe& what) {
    if (share > kVerified) verdict_.failing_frames.push_back(frame);
    if (share <= verdict_.worst_share) return;
    verdict_.worst_share = share;
    verdict_.worst_place = model::Text(what(), " at frame ", frame);
  }

  void CompareJoints(const Motion& old, const Motion& now) {
    const solve::SkinPoints skin(old.hierarchy(), tolerances_.skin);
    for (int i = 0; i < old.size(); ++i) {
      const std::vector<Eigen::Affine3d> world = old.hierarchy().World(old.poses[i]);
      const Eigen::Matrix3Xd errors =
          skin.Place(old.hierarchy().World(now.poses[i]), world) - skin.Place(world, world);
      int point = 0;
      const double distance = std::sqrt(errors.colwise().squaredNorm().maxCoeff(&point));
      verdict_.deviation = std::max(verdict_.deviation, distance);
      Note(distance / tolerances_.world, old.frames[i], [&] {
        int joint = 0;
        while (skin.FirstOf(joint + 1) <= point) ++joint;
        return old.body->Describe(joint);
      });
    }
  }

  void CompareProperties(const Motion& old, const Motion& now) {
    for (const PropertyTrack& track : old.properties) {
      const PropertyTrack* other = now.Track(track.path);
      if (!CanAddUp(track) || !other) continue;
      for (int i = 0; i < old.size(); ++i) {
        const double error = (track.values.row(i) - other->values.row(i)).cwiseAbs().maxCoeff();
        const double rounding = 1e-6 * track.values.row(i).cwiseAbs().maxCoeff();
        Note((error - rounding) / tolerances_.value, old.frames[i],
             [&] { return model::Quoted(track.path); });
      }
    }
  }

  const Tolerances tolerances_;
  Verdict verdict_;
};

class SlotReducer {
 public:
  SlotReducer(const MotionSource& source, const model::Record& slot, Motion whole,
              const v1::ReduceKeys& tool)
      : source_(source), slot_(slot), whole_(std::move(whole)) {
    const double usual = kUsualMeters / MetersPerUnitOf(whole_);
    tolerances_ = {tool.tolerance() > 0 ? tool.tolerance() : usual,
                   tool.has_skin_distance() ? tool.skin_distance() : kUsualSkin * usual,
                   tool.value_tolerance() > 0 ? tool.value_tolerance() : kUsualValueTolerance};
  }

  // Fits more and more closely until the evaluator agrees. Returns the deviation.
  absl::StatusOr<double> Run() {
    ASSIGN_OR_RETURN(ReductionReader reader,
                     ReductionReader::Open(source_, slot_, tolerances_.value));
    double share = kFitted;
    for (int attempt = 1;; ++attempt) {
      ASSIGN_OR_RETURN(const std::vector<double> frames, Fit(reader, share));
      ASSIGN_OR_RETURN(const Verdict verdict, Verify(frames));
      if (verdict.failing_frames.empty()) return verdict.deviation;
      if (attempt == kMostAttempts) {
        return Unsolvable("no curves keep ", verdict.worst_place, " within the tolerance: it is ",
                          std::ceil(verdict.worst_share * 100) / 100,
                          " times as far off; give a larger tolerance, or leave that channel out");
      }
      reader.LookCloser(verdict.failing_frames);
      share *= std::max(kFitted / verdict.worst_share, attempt == 1 ? 0.9 : 0.5);
    }
  }

  absl::Status Write(Destination& destination) {
    std::vector<Parts> parts = whole_.animated;
    for (int joint = 0; joint < whole_.body->size() && !destination.is_new_animation(); ++joint)
      parts[joint] = PartsToChange(whole_, joint);
    if (whole_.loops && !destination.overwrite()) Repeat(whole_, parts, destination);
    for (const ChannelKeys& keys : channels_) RETURN_IF_ERROR(destination.Put(whole_.slot, keys));
    if (!destination.is_new_animation()) return absl::OkStatus();
    for (PropertyTrack& track : whole_.properties) track.chosen = track.is_discrete();
    return WriteSamples(whole_, std::vector<Parts>(parts.size()), destination);
  }

  // Of one number each: those on each frame or when overwriting the old keys, and the new keys.
  double count_before() const { return count_before_; }
  double count_after() const { return count_after_; }

 private:
  // Returns the frames of the samples.
  absl::StatusOr<std::vector<double>> Fit(ReductionReader& reader, double share) {
    ASSIGN_OR_RETURN(ReductionInput input, reader.Read());
    for (solve::CurveToFit& curve : input.curves) curve.most_error *= share;
    absl::Status status;
    const auto go_on = [&](double done) {
      constexpr size_t kSteps = 1000;
      status = model::ReportProgress("fitting curves", static_cast<size_t>(done * kSteps), kSteps);
      return status.ok();
    };
    const auto fitted =
        solve::Reduce({whole_.hierarchy(), input.motion.frames, input.stops, input.motion.poses,
                       share * tolerances_.world, tolerances_.skin, go_on},
                      input.curves);
    if (!fitted) return status;
    Keep(input, *fitted, reader);
    return std::move(input.motion.frames);
  }

  // When overwriting, a property that would get no fewer keys stays as it is.
  void Keep(const ReductionInput& input, std::span<const std::vector<FitKey>> fitted,
            ReductionReader& reader) {
    std::map<std::string, double> saved;
    for (size_t c = 0; c < fitted.size(); ++c) {
      saved[input.places[c].property] +=
          static_cast<double>(input.places[c].old_keys) - static_cast<double>(fitted[c].size());
    }
    channels_.clear();
    count_before_ = count_after_ = 0;
    for (size_t c = 0; c < fitted.size(); ++c) {
      const CurvePlace& place = input.places[c];
      if (source_.scope().overwrite() && saved[place.property] <= 0) {
        reader.Leave(place.property);
        continue;
      }
      channels_.push_back(KeysOf(fitted[c], input.motion.frames, place));
      count_before_ +=
          static_cast<double>(place.old_keys > 0 ? place.old_keys : whole_.frames.size());
      count_after_ += static_cast<double>(fitted[c].size());
    }
  }

  absl::StatusOr<Verdict> Verify(std::span<const double> frames) {
    ASSIGN_OR_RETURN(Destination trial, Destination::Open(source_, {kLayerName}));
    RETURN_IF_ERROR(Write(trial));
    const std::string animation = trial.animation();
    ASSIGN_OR_RETURN(const MotionSource result,
                     ResultOf(source_, animation, std::move(trial).Finish()));
    return Verifier(tolerances_).Run(source_, result, slot_, frames);
  }

  const MotionSource& source_;
  const model::Record& slot_;
  Motion whole_;  // On whole frames.
  Tolerances tolerances_{};
  std::vector<ChannelKeys> channels_;
  double count_before_ = 0;
  double count_after_ = 0;
};

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::ReduceKeys& tool) {
  if (tool.tolerance() != 0)
    RETURN_IF_ERROR(CheckWithin(tool.tolerance(), 1e-9, kLargest, "the tolerance"));
  RETURN_IF_ERROR(CheckWithin(tool.skin_distance(), 0, kLargest, "the skin distance"));
  RETURN_IF_ERROR(CheckWithin(tool.value_tolerance(), 0, kLargest, "the value tolerance"));
  ASSIGN_OR_RETURN(const MotionSource source, MotionSource::Open(snapshot, tool.scope()));
  ASSIGN_OR_RETURN(Destination destination, Destination::Open(source, {kLayerName}));
  Plan& plan = destination.plan();
  double before = 0;
  double after = 0;
  for (const model::RecordPtr& slot : source.slots()) {
    ASSIGN_OR_RETURN(Motion whole, source.Read(*slot));
    SlotReducer reducer(source, *slot, std::move(whole), tool);
    ASSIGN_OR_RETURN(const double deviation, reducer.Run());
    RETURN_IF_ERROR(reducer.Write(destination));
    plan.result.set_deviation(std::max(plan.result.deviation(), deviation));
    before += reducer.count_before();
    after += reducer.count_after();
    if (!slot->slot().parent().empty() && plan.warnings.empty()) {
      plan.warnings.emplace_back(
          "the tolerance holds for each slot by itself; one that hangs from another gets that "
          "one's "
          "error too");
    }
  }
  Measure(plan, "samples", before);
  if (before > 0) Measure(plan, "share_kept", after / before);
  return std::move(destination).Finish();
}

}  // namespace pegbar::tools
