#include "server/tools/clean/reduction_input.h"

#include <algorithm>
#include <cmath>

#include "server/curve/evaluate.h"
#include "server/eval/key_times.h"
#include "server/model/cancellation.h"
#include "server/model/key_tree.h"
#include "server/solve/rotation.h"
#include "server/tools/clean/series.h"
#include "server/tools/continuity.h"
#include "server/tools/motion/track_rotations.h"
#include "server/tools/motion/write.h"
#include "server/tools/resample.h"

namespace pegbar::tools {
namespace {

using Eigen::MatrixXd;
using Eigen::Quaterniond;
using Eigen::VectorXd;
using model::Role;
using solve::CurveToFit;
using Effect = CurveToFit::Effect;

constexpr int kSamplesInStep = 4;
// Enough to close in on a corner between frames, down to a short step.
constexpr int kMostReadings = 8;
// A shorter step has no room for those samples.
constexpr double kShortStep = 0.011;
// The evaluator cannot tell keys apart that are nearer than this.
constexpr double kSameKey = 2 * curve::kOnKeyDistance;

// Up to these, an error's effect is in proportion to it.
constexpr double kMostAngleError = 0.1;
constexpr double kMostQuaternionError = 0.03;
constexpr double kMostScaleError = 0.05;
constexpr double kMostLocationError = 1e9;

// Adds those of `more` that are further than `gap` from any other.
void AddStops(std::vector<double> more, double gap, std::vector<double>& stops) {
  std::ranges::sort(more);
  std::vector<double> added;
  for (const double frame : more) {
    if (!added.empty() && frame <= added.back() + gap) continue;
    const auto next = std::ranges::lower_bound(stops, frame - gap);
    if (next == stops.end() || *next > frame + gap) added.push_back(frame);
  }
  stops.insert(stops.end(), added.begin(), added.end());
  std::ranges::sort(stops);
}

int StopNear(const ReductionInput& input, double frame) {
  const auto frame_of = [&](int stop) { return input.motion.frames[stop]; };
  const auto stop = std::ranges::lower_bound(input.stops, frame - kSameKey, {}, frame_of);
  return stop == input.stops.end() ? input.stops.back() : *stop;
}

// Whether the cubic through the others passes near the middle one.
bool IsCubic(const Eigen::Array<double, kSamplesInStep + 1, 1>& times,
             const Eigen::Array<double, kSamplesInStep + 1, 1>& values) {
  // They lie evenly about the middle, so only a parabola's worth of them counts.
  const double inner = (times[3] - times[1]) * (times[3] - times[1]);
  const double outer = (times[4] - times[0]) * (times[4] - times[0]);
  const double middle =
      (outer * (values[1] + values[3]) - inner * (values[0] + values[4])) / (2 * (outer - inner));
  return std::abs(middle - values[2]) <=
         1e-3 * (values.maxCoeff() - values.minCoeff()) + 3e-6 * std::max(std::abs(middle), 1.0);
}

// One component of a property's numbers, which are [sample, component]. `joint` is -1 for none.
CurveToFit CurveOf(const MatrixXd& numbers, int component, int joint, const RotationForm& form,
                   double value_tolerance) {
  CurveToFit curve{.values = numbers.col(component),
                   .last = static_cast<int>(numbers.rows()) - 1,
                   .joint = joint,
                   .axis = component,
                   .most_error = value_tolerance};
  if (joint < 0) return curve;
  if (form.role == Role::kLocation) {
    curve.effect = Effect::kMoves;
    curve.most_error = kMostLocationError;
  } else if (form.role == Role::kScale) {
    curve.effect = Effect::kScales;
    curve.most_error = kMostScaleError * curve.values.abs().maxCoeff();
  } else {
    constexpr double kNudge = 1e-6;
    curve.effect = Effect::kTurns;
    curve.most_error = form.role == Role::kEuler ? kMostAngleError : kMostQuaternionError;
    curve.turn.resize(3, numbers.rows());
    Eigen::Vector4d value = Eigen::Vector4d::Zero();
    for (int i = 0; i < numbers.rows(); ++i) {
      value.head(numbers.cols()) = numbers.row(i);
      const Quaterniond nudged =
          RotationOf(value + kNudge * Eigen::Vector4d::Unit(component), form.role, form.order);
      curve.turn.col(i) =
          (solve::ToRotationVector(RotationOf(value, form.role, form.order).conjugate() * nudged) /
           kNudge)
              .cast<float>();
    }
  }
  return curve;
}

// What a motion shows of one of a joint's properties.
MatrixXd NumbersOf(const Motion& motion, int joint, const RotationForm& form) {
  if (model::IsRotation(form.role)) return RotationNumbers(motion, joint, form);
  MatrixXd numbers(motion.size(), 3);
  for (int i = 0; i < motion.size(); ++i) {
    const solve::Transform& each = motion.poses[i][joint];
    numbers.row(i) = form.role == Role::kScale ? each.scale : each.location;
  }
  return numbers;
}

// Angles that swing far more than the joint does, as through gimbal lock, make poor curves.
bool AnglesSwing(const Motion& motion, int joint, const MatrixXd& angles) {
  for (int i = 1; i < motion.size(); ++i) {
    const double swing = (angles.row(i) - angles.row(i - 1)).norm();
    const Quaterniond& before = motion.poses[i - 1][joint].rotation;
    if (swing > 0.2 && swing > 5 * before.angularDistance(motion.poses[i][joint].rotation))
      return true;
  }
  return false;
}

// A rotation channel between its keys, without changes of sign.
MatrixXd Slerped(const model::KeyRun& keys, std::span<const double> frames) {
  const auto rotation = [&](size_t k) {
    return solve::Normalized({keys.curve(0)[k].value, keys.curve(1)[k].value,
                              keys.curve(2)[k].value, keys.curve(3)[k].value});
  };
  MatrixXd numbers(frames.size(), 4);
  size_t k = 0;
  for (int i = 0; i < numbers.rows(); ++i) {
    while (k + 1 < keys.size() && keys.frame(k + 1) <= frames[i]) ++k;
    Quaterniond q = rotation(k);
    if (k + 1 < keys.size() && frames[i] > keys.frame(k) &&
        keys.curve(0)[k].interpolation != curve::Interpolation::kConstant) {
      q = q.slerp((frames[i] - keys.frame(k)) / (keys.frame(k + 1) - keys.frame(k)),
                  rotation(k + 1));
    }
    numbers.row(i) << q.w(), q.x(), q.y(), q.z();
    if (i > 0 && numbers.row(i).dot(numbers.row(i - 1)) < 0) numbers.row(i) *= -1;
  }
  return numbers;
}

}  // namespace

absl::StatusOr<ReductionReader> ReductionReader::Open(const MotionSource& source,
                                                      const model::Record& slot,
                                                      double value_tolerance) {
  ReductionReader reader(source, slot, value_tolerance);
  double first = source.range().start();
  double last = source.range().end();
  if (source.scope().overwrite()) RETURN_IF_ERROR(reader.FindStored());
  for (const auto& [property, channels] : reader.stored_) {
    for (const Stored& each : channels) {
      first = std::min(first, each.keys.frame(0));
      last = std::max(last, each.keys.frame(each.keys.size() - 1));
    }
  }
  RETURN_IF_ERROR(CheckMotionSize(Body::Of({}), last - first));
  RETURN_IF_ERROR(reader.FindKeyFrames(first, last));
  std::vector<double> of_keys;
  for (const auto& [name, frames] : reader.key_frames_)
    of_keys.insert(of_keys.end(), frames.begin(), frames.end());
  reader.stops_ = {first, last};
  AddStops(std::move(of_keys), kSameKey, reader.stops_);
  AddStops(FramesWithin(first, last), kShortStep, reader.stops_);
  return reader;
}

absl::Status ReductionReader::FindKeyFrames(double first, double last) {
  v1::PoseQuery query;
  query.set_subject(source_.animation()->id());
  query.set_slot(slot_.slot().id());
  *query.mutable_view() = source_.view();
  ASSIGN_OR_RETURN(const PropertyReader reader, PropertyReader::Open(source_.snapshot(), query));
  const auto add = [&](size_t, const eval::BoundChannel& channel,
                       std::span<const eval::KeyTime> keys) {
    std::vector<double>& frames = key_frames_[{channel.name->outermost->path.property,
                                               channel.record->Component().value_or(-1)}];
    for (const eval::KeyTime& key : keys) frames.push_back(key.frame);
    return model::CheckCancelled();
  };
  return eval::VisitKeys(source_.snapshot(), reader.program(), first, last, {}, add);
}

absl::Status ReductionReader::FindStored() {
  ASSIGN_OR_RETURN(const KeyTarget target, source_.TargetOf(slot_.slot().id()));
  combines_ = target.mode == v1::MIX_MODE_COMBINE;
  if (combines_ && target.layer->layer().influence() > 0)
    influence_ = target.layer->layer().influence();
  v1::ChannelSelector selector = source_.scope().channels();
  selector.set_slot(slot_.slot().id());
  selector.set_strip(target.address.strip());
  ASSIGN_OR_RETURN(const std::vector<model::RecordPtr> channels,
                   SelectChannels(source_.snapshot(), *source_.animation(), selector));
  const double shift = target.frame - source_.range().start();
  for (const model::RecordPtr& channel : channels) {
    if (model::IsDiscrete(channel->channel().kind()) || channel->channel().round_to_integer())
      continue;
    const model::KeyTree tree(source_.snapshot(), *channel);
    // Without those on the ends, which widening brings back.
    ASSIGN_OR_RETURN(const model::KeySpan inner,
                     tree.Find(target.frame + kSameKey, source_.range().end() + shift - kSameKey));
    ASSIGN_OR_RETURN(model::KeyRun keys, tree.Read(tree.Widen(inner, 1)));
    if (keys.size() < 3 || keys.frame(keys.size() - 1) - keys.frame(0) < 1) continue;
    for (int c = 0; c < keys.width(); ++c) {
      for (curve::Key& key : keys.curve(c)) key.frame -= shift;
    }
    stored_[channel->path.property].push_back({channel, std::move(keys)});
  }
  return absl::OkStatus();
}

absl::StatusOr<ReductionInput> ReductionReader::Read() {
  for (int reading = 1;; ++reading) {
    ASSIGN_OR_RETURN(ReductionInput input, Sample());
    if (reading == kMostReadings || !NoteRoughSteps(input)) return input;
  }
}

absl::StatusOr<ReductionInput> ReductionReader::Sample() const {
  ReductionInput input;
  std::vector<double> frames;
  for (size_t s = 0; s < stops_.size(); ++s) {
    input.stops.push_back(static_cast<int>(frames.size()));
    frames.push_back(stops_[s]);
    if (s + 1 == stops_.size()) break;
    if (const double length = stops_[s + 1] - stops_[s]; length < kShortStep) {
      if (length >= solve::kJumpTime) frames.push_back(stops_[s + 1] - kJumpWidth);
      continue;
    }
    const bool rough = std::ranges::binary_search(rough_, stops_[s]);
    if (rough) frames.push_back(stops_[s] + kJumpWidth);
    for (int i = 1; i < kSamplesInStep; ++i)
      frames.push_back(std::lerp(stops_[s], stops_[s + 1], 1.0 * i / kSamplesInStep));
    if (rough) frames.push_back(stops_[s + 1] - kJumpWidth);
  }
  absl::StatusOr<Motion> motion = source_.Read(slot_, std::move(frames));
  if (!motion.ok() && model::ReasonOf(motion.status()) == v1::ERROR_REASON_LIMIT_EXCEEDED)
    return model::WithContext(motion.status(), "to reduce keys, each frame counts four times");
  ASSIGN_OR_RETURN(input.motion, std::move(motion));
  if (!source_.scope().overwrite()) AddShown(input);
  for (const auto& [property, channels] : stored_) AddStored(channels, input);
  for (size_t c = 0; c < input.curves.size(); ++c) {
    std::vector<int>& likely = input.curves[c].likely;
    for (const int component : {input.places[c].component.value_or(0), -1}) {
      const auto found = key_frames_.find({input.places[c].property, component});
      if (found == key_frames_.end()) continue;
      for (const double frame : found->second) likely.push_back(StopNear(input, frame));
    }
    std::ranges::sort(likely);
  }
  return input;
}

// A new Animation also gets what is not chosen, with nothing lost.
void ReductionReader::AddShown(ReductionInput& input) const {
  const Motion& motion = input.motion;
  const bool all = source_.scope().has_to_animation();
  const auto add = [&](CurveToFit curve, CurvePlace place, bool chosen) {
    if (!chosen) curve.most_error = 0;
    input.curves.push_back(std::move(curve));
    input.places.push_back(std::move(place));
  };
  for (int joint = 0; joint < motion.body->size(); ++joint) {
    const Parts chosen = PartsToChange(motion, joint);
    const Parts& parts = all ? motion.animated[joint] : chosen;
    for (const auto& [role, part] :
         {std::pair(Role::kLocation, &Parts::location), std::pair(Role::kScale, &Parts::scale)}) {
      for (int c = 0; c < 3; ++c) {
        if (!(parts.*part)[c]) continue;
        add(CurveOf(NumbersOf(motion, joint, {role}), c, joint, {role}, 0),
            {motion.body->PathOf(joint, role), c}, (chosen.*part)[c]);
      }
    }
    if (!parts.rotation) continue;
    RotationForm form = motion.forms[joint];
    MatrixXd numbers = NumbersOf(motion, joint, form);
    if (form.role == Role::kEuler && AnglesSwing(motion, joint, numbers))
      numbers = NumbersOf(motion, joint, form = RotationForm());
    for (int c = 0; c < numbers.cols(); ++c) {
      CurvePlace place{motion.body->PathOf(joint, form.role), c};
      if (form.role == Role::kEuler) place.order = form.order;
      add(CurveOf(numbers, c, joint, form, 0), std::move(place), chosen.rotation);
    }
  }
  for (const PropertyTrack& track : motion.properties) {
    const auto width = static_cast<int>(track.values.cols());
    if (track.is_discrete() || !(all || track.chosen) || IsRestated(track, motion)) continue;
    for (int c = 0; c < width; ++c) {
      add(CurveOf(track.values, c, -1, {}, value_tolerance_),
          {track.path, width > 1 ? std::optional(c) : std::nullopt, track.order}, track.chosen);
    }
  }
}

void ReductionReader::AddStored(std::span<const Stored> channels, ReductionInput& input) const {
  const Motion& motion = input.motion;
  const model::Record& record = *channels[0].channel;
  const model::Path& path = record.path;
  int joint = motion.body->Find(path.joint).value_or(-1);
  if (joint >= 0 &&
      (path.role == Role::kOther || motion.body->PathOf(joint, path.role) != path.property))
    joint = -1;
  RotationForm form = joint < 0 ? RotationForm() : motion.forms[joint];
  form.role = path.role;
  if (record.channel().euler_order())
    form.order = eval::EulerOrderOf(record.channel().euler_order());
  const Stored& last = channels.back();
  MatrixXd numbers = MatrixXd::Zero(
      motion.size(), std::max(model::WidthOf(path.role),
                              last.channel->path.index.value_or(0) + last.keys.width()));
  if (joint >= 0 && !combines_) numbers = NumbersOf(motion, joint, form);
  if (combines_ && path.role == Role::kQuaternion) numbers.col(0).setOnes();
  for (const auto& [channel, keys] : channels) {
    for (int c = 0; c < keys.width(); ++c) {
      for (int i = 0; i < motion.size(); ++i) {
        numbers(i, channel->path.index.value_or(c)) =
            curve::ValueAt({keys.curve(c)}, curve::Extrapolation::kConstant, motion.frames[i]);
      }
    }
    if (channel->channel().kind() == v1::CHANNEL_KIND_ROTATION)
      numbers = Slerped(keys, motion.frames);
  }
  for (const auto& [channel, keys] : channels) {
    for (int c = 0; c < keys.width(); ++c) {
      const int component = channel->path.index.value_or(c);
      CurveToFit& curve =
          input.curves.emplace_back(CurveOf(numbers, component, joint, form, value_tolerance_));
      curve.first = StopNear(input, keys.frame(0));
      curve.last = StopNear(input, keys.frame(keys.size() - 1));
      curve.influence = influence_;
      input.places.push_back({path.property, keys.width() > 1 ? component : channel->path.index,
                              std::nullopt, keys.curve(c).front(), keys.curve(c).back(),
                              keys.size()});
    }
  }
}

// A step is rough if no cubic passes through its samples. It may have a jump at an end, or else a
// corner within, as a bouncing easing does. Says whether to read again.
bool ReductionReader::NoteRoughSteps(const ReductionInput& input) {
  const size_t known = rough_.size() + stops_.size();
  std::vector<double> with_corners;
  for (size_t s = 0; s + 1 < stops_.size(); ++s) {
    if (input.stops[s + 1] - input.stops[s] < kSamplesInStep) continue;
    const bool has_ends = input.stops[s + 1] - input.stops[s] > kSamplesInStep;
    const int first = input.stops[s] + (has_ends ? 1 : 0);
    const auto times =
        Eigen::Array<double, kSamplesInStep + 1, 1>::Map(&input.motion.frames[first]);
    const auto is_rough = [&](const CurveToFit& curve) {
      return !IsCubic(times, curve.values.segment<kSamplesInStep + 1>(first));
    };
    if (std::ranges::any_of(input.curves, is_rough))
      (has_ends ? with_corners : rough_).push_back(stops_[s]);
  }
  std::ranges::sort(rough_);
  // Where nearly all is rough, as with noise, verifying says where it matters.
  if (with_corners.size() <= 16 + stops_.size() / 4) LookCloser(with_corners);
  return rough_.size() + stops_.size() > known;
}

void ReductionReader::LookCloser(std::span<const double> frames) {
  std::vector<double> more;
  for (const double frame : frames) {
    const auto next = std::ranges::upper_bound(stops_, frame);
    if (next == stops_.begin() || next == stops_.end()) continue;
    for (int i = 1; i < kSamplesInStep; ++i)
      more.push_back(std::lerp(next[-1], *next, 1.0 * i / kSamplesInStep));
  }
  AddStops(std::move(more), kShortStep, stops_);
}

}  // namespace pegbar::tools
