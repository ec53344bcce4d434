#include "server/tools/motion/source.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "server/edit/fields.h"
#include "server/model/cancellation.h"
#include "server/model/check.h"
#include "server/model/layer_rules.h"
#include "server/model/limits.h"
#include "server/tools/channel_choice.h"
#include "server/tools/motion/track_rotations.h"
#include "server/tools/plan.h"
#include "server/tools/visible_goal.h"

namespace pegbar::tools {
namespace {

using Column = PropertyReader::Column;
using model::InvalidValue;
using model::Role;

constexpr std::array kReadRoles = {Role::kLocation, Role::kScale, Role::kQuaternion, Role::kEuler};

// Fills a Motion from the property values of its slot.
class Sampler {
 public:
  Sampler(PropertyReader& reader, const model::DataBlock& animation,
          const model::ChannelMatcher& matcher, Motion& motion)
      : reader_(reader), matcher_(matcher), motion_(motion), body_(*motion.body) {
    for (const int component : reader.performer().steps.components)
      animated_[figure().components[component]].push_back(component);
    for (int joint = 0; joint < body_.size(); ++joint) AddJoint(joint);
    for (const auto& [path, property] : figure().properties) {
      if (animated_.contains(&property) && !of_joints_.contains(&property)) AddTrack(property);
    }
    if (!tracks_.empty()) NoteStatedOrders(animation);
  }

  absl::Status Run() {
    for (int i = 0; i < motion_.size(); ++i) {
      RETURN_IF_ERROR(model::ReportProgress("reading motion", i, motion_.size()));
      ASSIGN_OR_RETURN(const std::vector<float> values, reader_.At(motion_.frames[i]));
      for (int joint = 0; joint < body_.size(); ++joint) {
        const JointColumns& at = joints_[joint];
        motion_.poses[i][joint] = {Vector(*at.location, values),
                                   at.rotation->RotationOf(at.rotation->In(values)),
                                   Vector(*at.scale, values)};
        if (i == 0) motion_.forms[joint].first_angles = Vector(*at.euler, values);
      }
      for (size_t track = 0; track < tracks_.size(); ++track)
        motion_.properties[track].values.row(i) = ToVector(tracks_[track]->In(values));
    }
    for (size_t track = 0; track < tracks_.size(); ++track) {
      if (tracks_[track]->is_whole_rotation() &&
          tracks_[track]->property->role == Role::kQuaternion)
        AlignSigns(motion_.properties[track].values);
    }
    return absl::OkStatus();
  }

 private:
  struct JointColumns {
    const Column* location;
    const Column* scale;
    const Column* euler;
    const Column* rotation;
  };

  static Eigen::Vector3d Vector(const Column& column, const std::vector<float>& values) {
    return Eigen::Vector3f::Map(&values[column.offset]).cast<double>();
  }

  // So that samples can be mixed as numbers.
  static void AlignSigns(Eigen::MatrixXd& quaternions) {
    for (int i = 1; i < quaternions.rows(); ++i) {
      if (quaternions.row(i).dot(quaternions.row(i - 1)) < 0) quaternions.row(i) *= -1;
    }
  }

  const eval::Figure& figure() const { return reader_.performer().figure; }

  bool TakesIn(std::string_view path, const std::string& joint, int index) const {
    return matcher_.TakesIn({motion_.slot, figure().joints.get(), path, joint, index});
  }

  const Column* AddVector(int joint, Role role, std::array<bool, 3> Parts::* part) {
    const Column* column = reader_.Find(body_.PathOf(joint, role));
    const eval::Property& property = *column->property;
    of_joints_.insert(&property);
    for (int c = 0; c < 3; ++c)
      (motion_.chosen[joint].*part)[c] = TakesIn(property.path, body_.names[joint], c);
    if (const auto found = animated_.find(&property); found != animated_.end()) {
      for (const int component : found->second)
        (motion_.animated[joint].*part)[component - property.first_component] = true;
    }
    return column;
  }

  void AddJoint(int joint) {
    JointColumns& columns = joints_.emplace_back();
    columns.location = AddVector(joint, Role::kLocation, &Parts::location);
    columns.scale = AddVector(joint, Role::kScale, &Parts::scale);
    columns.rotation = columns.euler = reader_.Find(body_.PathOf(joint, Role::kEuler));
    RotationForm& form = motion_.forms[joint];
    form.order = columns.euler->order;
    motion_.chosen[joint].rotation = false;
    for (const Role role : {Role::kEuler, Role::kAxisAngle, Role::kQuaternion}) {
      const std::string path = body_.PathOf(joint, role);
      for (int c = 0; c < model::WidthOf(role); ++c)
        motion_.chosen[joint].rotation |= TakesIn(path, body_.names[joint], c);
      const Column* column = reader_.Find(path);
      if (!column) continue;
      of_joints_.insert(column->property);
      if (column->poses) columns.rotation = column;
      if (!animated_.contains(column->property)) continue;
      motion_.animated[joint].rotation = true;
      form.role = role == Role::kEuler ? role : Role::kQuaternion;
    }
  }

  void AddTrack(const eval::Property& property) {
    tracks_.push_back(reader_.Find(property.path));
    PropertyTrack& track = motion_.properties.emplace_back(
        PropertyTrack{property.path, property.kind, property.id_type, false});
    for (int c = 0; c < property.width; ++c)
      track.chosen |= TakesIn(property.path, property.joint, c);
    track.values.resize(motion_.size(), property.width);
    if (model::HasNames(property.kind)) track.names = reader_.program().names.names();
    const Column& column = *tracks_.back();
    track.per_component = column.as_numbers;
    if (property.role == Role::kEuler && column.order != solve::EulerOrder::kXyz)
      track.order = column.order;
  }

  // XYZ is also what shows where no channel gives an order.
  void NoteStatedOrders(const model::DataBlock& animation) {
    absl::flat_hash_set<std::string_view> stated;
    for (const model::RecordPtr& channel : animation.Scan(model::kChannelPrefix)) {
      if (channel->channel().euler_order() && channel->channel().slot() == motion_.slot)
        stated.insert(channel->path.property);
    }
    for (PropertyTrack& track : motion_.properties) {
      if (!track.order && stated.contains(track.path)) track.order = solve::EulerOrder::kXyz;
    }
  }

  PropertyReader& reader_;
  const model::ChannelMatcher& matcher_;
  Motion& motion_;
  const Body& body_;
  absl::flat_hash_map<const eval::Property*, std::vector<int>> animated_;
  absl::flat_hash_set<const eval::Property*> of_joints_;
  std::vector<JointColumns> joints_;
  std::vector<const Column*> tracks_;
};

// Whether two steps change a motion in the same way. `moves` is set if they change it at all.
bool StepsAgree(const Motion& motion, int first, int second, bool& moves) {
  constexpr double kNear = 1e-4;
  const auto& poses = motion.poses;
  for (int joint = 0; joint < motion.body->size(); ++joint) {
    const solve::Transform a = solve::Difference(poses[first][joint], poses[first + 1][joint]);
    const solve::Transform b = solve::Difference(poses[second][joint], poses[second + 1][joint]);
    // Lengths, as travel may have turned.
    const double length = a.location.norm();
    const double rounding = 1e-6 * poses[second][joint].location.norm();
    if (std::abs(length - b.location.norm()) > kNear * (1 + length) + rounding ||
        a.rotation.angularDistance(b.rotation) > kNear || !a.scale.isApprox(b.scale, kNear)) {
      return false;
    }
    moves |= length > kNear || a.rotation.vec().norm() > kNear || !a.scale.isOnes(kNear);
  }
  return std::ranges::all_of(motion.properties, [&](const PropertyTrack& track) {
    if (IsWholeRotation(track)) {
      const auto turn = [&](int i) {
        return RotationAt(track, i).conjugate() * RotationAt(track, i + 1);
      };
      moves |= turn(first).vec().norm() > kNear;
      return turn(first).angularDistance(turn(second)) <= kNear;
    }
    const auto step = [&](int i) { return track.values.row(i + 1) - track.values.row(i); };
    moves |= step(first).norm() > kNear;
    return (step(first) - step(second)).norm() <= kNear;
  });
}

// A transform by itself must come back to its place, and one joint of a skeleton may travel.
bool EndsAsItBegins(const Motion& motion) {
  constexpr double kNear = 1e-3;
  int may_travel = motion.body->size() > 1 ? 1 : 0;
  for (int joint = 0; joint < motion.body->size(); ++joint) {
    const solve::Transform seam =
        solve::Difference(motion.poses.front()[joint], motion.poses.back()[joint]);
    if (!seam.rotation.vec().isZero(kNear) || !seam.scale.isOnes(kNear)) return false;
    if (!seam.location.isZero(kNear) && may_travel-- == 0) return false;
  }
  return motion.size() > 2 && std::ranges::all_of(motion.properties, [&](const auto& track) {
           return EndsAsItBegins(track, kNear);
         });
}

// Whether all of the range, and a period beyond, is one cycle over and over.
bool HasPeriod(const MotionSource& source, double period) {
  const double first = source.range().start();
  const double last = source.range().end() + period;
  if (period < 1 || period != std::round(period) || last > model::kMaxFrame ||
      !CheckMotionSize(Body::Of({}), last - first).ok()) {
    return false;
  }
  std::vector<double> frames;
  for (int i = 0; first + i <= last; ++i) frames.push_back(first + i);
  bool moves = false;
  for (const model::RecordPtr& slot : source.slots()) {
    const absl::StatusOr<Motion> motion = source.Read(*slot, frames);
    if (!motion.ok()) return false;
    for (int i = 0, later = static_cast<int>(period); later + 1 < motion->size(); ++i, ++later) {
      if (!StepsAgree(*motion, i, later, moves)) return false;
    }
  }
  return moves;
}

// That of a layer which loops a part of a longer take, if nothing else of the take shows.
std::optional<v1::FrameRange> CycleOf(const MotionSource& source) {
  const model::DataBlock& animation = *source.animation();
  std::optional<v1::FrameRange> cycle;
  for (const model::RecordPtr& layer : animation.Layers()) {
    for (const model::RecordPtr& record : animation.StripsOf(layer->layer().id())) {
      const v1::Strip& strip = record->strip();
      if (strip.has_keyframe() && strip.loop() && !strip.mute() && !layer->layer().mute() &&
          strip.offset() == strip.source_range().start()) {
        cycle = strip.source_range();
      }
    }
  }
  const v1::FrameRange& keys = source.range();
  if (!cycle || (cycle->start() == keys.start() && cycle->end() == keys.end())) return std::nullopt;
  return HasPeriod(source, cycle->end() - cycle->start()) ? cycle : std::nullopt;
}

// A misspelt joint would otherwise choose nothing, and look like a clip that needs no work.
absl::Status CheckChosenJoints(const MotionSource& source) {
  const v1::ChannelSelector& chosen = source.scope().channels();
  if (chosen.paths().empty()) return absl::OkStatus();
  std::vector<eval::Skeleton> skeletons;
  for (const model::RecordPtr& slot : source.slots()) {
    if (!slot->slot().has_skeleton()) continue;
    ASSIGN_OR_RETURN(skeletons.emplace_back(),
                     eval::Skeleton::Load(source.snapshot(), slot->slot().skeleton()));
  }
  for (const std::string& text : chosen.paths()) {
    const absl::StatusOr<model::Path> path = model::ParsePath(text);
    if (!path.ok() || path->joint.empty() || skeletons.empty()) continue;
    const auto has_it = [&](const eval::Skeleton& each) {
      return static_cast<bool>(each.Find(path->joint));
    };
    if (std::ranges::any_of(skeletons, has_it)) continue;
    v1::ChannelSelector keyed;
    keyed.add_paths(text);
    ASSIGN_OR_RETURN(const auto channels,
                     SelectChannels(source.snapshot(), *source.animation(), keyed));
    if (channels.empty()) return Body::Of(skeletons.front()).Find(path->joint).status();
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<MotionSource> MotionSource::Open(const model::Snapshot& snapshot,
                                                const v1::ToolScope& scope,
                                                const SourceOptions& options) {
  MotionSource source(snapshot, scope, options);
  ASSIGN_OR_RETURN(source.animation_, FindAnimation(snapshot, scope.channels().animation()));
  RETURN_IF_ERROR(CheckComplete(snapshot, source.animation_));
  if (options.read_only && scope.destination_case() != v1::ToolScope::DESTINATION_NOT_SET)
    return InvalidValue("this writes no keys, and takes no destination");
  RETURN_IF_ERROR(source.FindRange());
  RETURN_IF_ERROR(source.FindSlots());
  ASSIGN_OR_RETURN(source.matcher_, MatcherFor(snapshot, *source.animation_, scope.channels()));
  RETURN_IF_ERROR(CheckChosenJoints(source));
  RETURN_IF_ERROR(source.FindPlace());
  if (source.is_whole() && !scope.overwrite())
    source.range_ = CycleOf(source).value_or(source.range_);
  return source;
}

absl::StatusOr<MotionSource> MotionSource::Open(const model::Snapshot& snapshot,
                                                v1::Reference animation, const std::string& slot,
                                                const SourceOptions& options) {
  RETURN_IF_ERROR(
      edit::ResolveReference(snapshot, v1::DATA_BLOCK_TYPE_ANIMATION, animation).status());
  ASSIGN_OR_RETURN(const model::Referent found, model::Follow(snapshot, animation));
  v1::ToolScope scope;
  scope.mutable_channels()->set_animation(found.block->id());
  scope.mutable_channels()->set_slot(slot);
  return Open(found.snapshot, scope, options);
}

absl::Status MotionSource::FindRange() {
  if (!scope_.named_range().empty()) {
    if (scope_.has_range()) return InvalidValue("give a range or a named range, not both");
    ASSIGN_OR_RETURN(const auto named, FindNamedRange(*animation_, scope_.named_range()));
    range_ = named->named_range().range();
  } else if (scope_.has_range()) {
    RETURN_IF_ERROR(model::CheckRange(scope_.range()));
    range_ = scope_.range();
  } else {
    ASSIGN_OR_RETURN(const auto keys, KeyRangeOf(snapshot_, *animation_));
    if (!keys) return InvalidValue(Describe(*animation_), " has no keys; give a range");
    range_ = *keys;
  }
  if (options_.allow_one_frame || range_.end() - range_.start() >= 1) return absl::OkStatus();
  return InvalidValue("the range ", range_.start(), " to ", range_.end(), " of ",
                      Describe(*animation_), " is empty; this tool needs at least two frames");
}

absl::Status MotionSource::FindSlots() {
  slots_ = animation_->Slots();
  if (!options_.one_slot && scope_.channels().slot().empty() && !slots_.empty())
    return absl::OkStatus();
  ASSIGN_OR_RETURN(const model::RecordPtr slot, FindSlot(*animation_, scope_.channels().slot()));
  slots_ = {slot};
  return absl::OkStatus();
}

absl::Status MotionSource::FindPlace() {
  const v1::ChannelSelector& channels = scope_.channels();
  if (!scope_.overwrite()) {
    if (channels.layer().empty() && channels.strip().empty()) return absl::OkStatus();
    return InvalidValue("a tool reads all layers, and takes a layer or strip only to overwrite it");
  }
  ASSIGN_OR_RETURN(const KeyTarget target, TargetOf(slots_.front()->slot().id()));
  const v1::Layer& layer = target.layer->layer();
  RETURN_IF_ERROR(model::CheckUnprotected(*animation_, layer.id()));
  if (!layer.parent().empty() || layer.mute() ||
      (target.mode != v1::MIX_MODE_REPLACE && target.mode != v1::MIX_MODE_COMBINE)) {
    return Unsolvable(Describe(*animation_, target.layer->key),
                      " is not an unmuted Replace or Combine layer at the top level; merge it "
                      "first, or write to a new layer");
  }
  view_ = target.ViewUpToLayer();
  return absl::OkStatus();
}

absl::StatusOr<KeyTarget> MotionSource::TargetOf(const model::Id& slot) const {
  v1::ChannelSelector place = scope_.channels();
  place.set_slot(slot);
  ASSIGN_OR_RETURN(KeyTarget first, FindKeyTarget(snapshot_, place, range_.start()));
  // Just short of the end, where a loop starts again.
  const double length = std::max(range_.end() - range_.start() - 0.125, 0.0);
  ASSIGN_OR_RETURN(const KeyTarget last, FindKeyTarget(snapshot_, place, range_.start() + length));
  if (first.strip == last.strip && std::abs(last.frame - first.frame - length) < 1e-6) return first;
  return Unsolvable(Describe(*animation_, first.layer->key),
                    " does not play one strip's keys straight through the range; write to a new "
                    "layer");
}

double MotionSource::frames_per_second() const {
  const v1::FrameRate& rate = RateOf(*animation_);
  return static_cast<double>(rate.numerator()) / rate.denominator();
}

MotionSource MotionSource::With(v1::View view) const {
  MotionSource other = *this;
  other.view_ = std::move(view);
  return other;
}

MotionSource MotionSource::With(model::Snapshot snapshot) const {
  MotionSource other = *this;
  other.snapshot_ = std::move(snapshot);
  return other;
}

absl::StatusOr<Motion> MotionSource::Read(const model::Record& slot) const {
  RETURN_IF_ERROR(CheckMotionSize(Body::Of({}), range_.end() - range_.start()));
  ASSIGN_OR_RETURN(Motion motion, Read(slot, FramesWithin(range_.start(), range_.end())));
  if (is_whole()) {
    ASSIGN_OR_RETURN(motion.loops, Loops(slot));
    motion.closed = motion.loops || EndsAsItBegins(motion);
  }
  return motion;
}

absl::StatusOr<Motion> MotionSource::Read(const model::Record& slot,
                                          std::vector<double> frames) const {
  ASSIGN_OR_RETURN(const auto skeleton, eval::Skeleton::Load(snapshot_, slot.slot().skeleton()));
  auto body = std::make_shared<const Body>(Body::Of(skeleton));
  RETURN_IF_ERROR(CheckMotionSize(*body, static_cast<double>(frames.size())));
  eval::CompileOptions options{.from_identity = animation_->settings().animation().additive(),
                               .without_rigs = !options_.with_rigs};
  for (int joint = 0; joint < body->size(); ++joint) {
    for (const Role role : kReadRoles) {
      ASSIGN_OR_RETURN(options.also.emplace_back(), model::ParsePath(body->PathOf(joint, role)));
    }
  }
  v1::PoseQuery query;
  query.set_subject(animation_->id());
  query.set_slot(slot.slot().id());
  *query.mutable_view() = view_;
  ASSIGN_OR_RETURN(PropertyReader reader, PropertyReader::Open(snapshot_, query, options));
  const int others = reader.program().layout.pose_size() / eval::kRowsInBlock - body->size();
  RETURN_IF_ERROR(CheckMotionSize(Body::Of({}), static_cast<double>(frames.size()) * others));
  Motion motion = Motion::AtRest(std::move(body), std::move(frames), frames_per_second());
  motion.slot = slot.slot().id();
  RETURN_IF_ERROR(Sampler(reader, *animation_, matcher_, motion).Run());
  return motion;
}

absl::StatusOr<bool> MotionSource::Loops(const model::Record& slot) const {
  const double length = range_.end() - range_.start();
  if (length < 1 || range_.end() + length > model::kMaxFrame) return false;
  std::vector<double> frames;
  for (const double share : {0.17, 0.43, 0.81, 1.17, 1.43, 1.81})
    frames.push_back(range_.start() + share * length);
  ASSIGN_OR_RETURN(const Motion motion, Read(slot, std::move(frames)));
  bool moves = false;
  return StepsAgree(motion, 0, 3, moves) && StepsAgree(motion, 1, 4, moves) && moves;
}

absl::Status CheckMotionSize(const Body& body, double samples) {
  if (samples * body.size() <= kMaxTransformsInMotion) return absl::OkStatus();
  return model::LimitExceeded("a tool holds at most ", kMaxTransformsInMotion,
                              " joints times frames; give a shorter range");
}

}  // namespace pegbar::tools
