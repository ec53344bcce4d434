#include "server/tools/motion/overwrite.h"

#include <algorithm>

#include "server/eval/figure.h"
#include "server/model/key_tree.h"
#include "server/model/timing.h"
#include "server/solve/rotation.h"
#include "server/tools/motion/track_rotations.h"
#include "server/tools/motion/write.h"
#include "server/tools/property_reader.h"
#include "server/tools/visible_goal.h"

namespace pegbar::tools {
namespace {

using model::Role;
using solve::Transform;

constexpr std::array kRotationRoles = {Role::kQuaternion, Role::kEuler, Role::kAxisAngle};

// For a property that nothing animates yet, such as a rig's control: its value, if the tool gave
// it.
std::optional<Eigen::RowVectorXd> RestOf(const Motion& before, const PropertyTrack& track) {
  const PropertyTrack* old = before.Track(track.path);
  if (!old) return std::nullopt;
  return old->values.row(0);
}

class Overwriter {
 public:
  Overwriter(KeyTarget target, const Motion& wanted, std::span<const Parts> parts,
             Destination& destination)
      : target_(std::move(target)),
        source_(destination.source()),
        wanted_(wanted),
        parts_(parts),
        destination_(destination) {}

  absl::Status Run(const Motion& before) {
    Motion stored = wanted_;
    const bool margins = !source_.is_whole() && before.frames.front() == wanted_.frames.front() &&
                         before.frames.back() == wanted_.frames.back();
    if (margins) RETURN_IF_ERROR(AddMargins(before, stored));
    ChooseForms(stored);
    if (target_.mode == v1::MIX_MODE_COMBINE) RETURN_IF_ERROR(DivideOutBeneath(before, stored));
    for (int joint = 0; joint < stored.body->size(); ++joint)
      ChooseForm(joint, stored.forms[joint]);
    RETURN_IF_ERROR(WriteSamples(stored, parts_, destination_, margins));
    return Verify();
  }

 private:
  // The layer's channels that are to change.
  std::vector<model::RecordPtr> Channels() const {
    std::vector<model::RecordPtr> channels;
    const auto add = [&](const std::string& path) {
      std::ranges::copy(target_.Channels(path), std::back_inserter(channels));
    };
    for (int joint = 0; joint < wanted_.body->size(); ++joint) {
      const Parts& parts = parts_[joint];
      if (parts.location != Parts().location) add(wanted_.body->PathOf(joint, Role::kLocation));
      if (parts.scale != Parts().scale) add(wanted_.body->PathOf(joint, Role::kScale));
      for (const Role role : kRotationRoles) {
        if (parts.rotation) add(wanted_.body->PathOf(joint, role));
      }
    }
    for (const PropertyTrack& track : wanted_.properties) {
      if (!track.chosen) continue;
      const model::RecordPtr rotation = ChannelOf(track);
      add(rotation ? rotation->path.property : track.path);
    }
    return channels;
  }

  // One in which the strip has a track's rotation, in any form. May be null.
  model::RecordPtr ChannelOf(const PropertyTrack& track) const {
    if (!IsRotation(track)) return nullptr;
    if (const auto own = target_.Channels(track.path); !own.empty()) return own[0];
    if (track.per_component) return nullptr;
    const model::Path path = *model::ParsePath(track.path);
    for (const Role role : kRotationRoles) {
      const auto channels = target_.Channels(model::TransformPath(path.Owner(), role));
      if (!channels.empty()) return channels[0];
    }
    return nullptr;
  }

  // Leaves only the tracks to write, with rotations in the forms that the strip has.
  void ChooseForms(Motion& motion) const {
    std::vector<PropertyTrack> tracks;
    for (const PropertyTrack& track : motion.properties) {
      if (!track.chosen || IsRestated(track, motion)) continue;
      tracks.push_back(track);
      const model::RecordPtr channel = ChannelOf(track);
      if (!channel) continue;
      const v1::RotationMode stated = channel->channel().euler_order();
      const auto order = stated ? std::optional(eval::EulerOrderOf(stated)) : std::nullopt;
      if (!track.per_component) tracks.back() = InForm(track, channel->path.role, order);
      tracks.back().order = order;
    }
    motion.properties = std::move(tracks);
  }

  // Samples the old motion out to the keys on either side, as it would otherwise bend to the new.
  // Where the range takes in an end of the clip there is none, and a key would make it longer.
  absl::Status AddMargins(const Motion& before, Motion& motion) const {
    const double shift = target_.frame - source_.range().start();
    const double start = motion.frames.front();
    const double end = motion.frames.back();
    ASSIGN_OR_RETURN(const auto clip, model::KeyRangeOf(source_.snapshot(), *source_.animation()));
    double first = clip && start <= clip->start() ? start : start - 1;
    double last = clip && end >= clip->end() ? end : end + 1;
    for (const model::RecordPtr& channel : Channels()) {
      const model::KeyTree tree(source_.snapshot(), *channel);
      ASSIGN_OR_RETURN(const model::KeySpan within, tree.Find(start + shift, end + shift));
      ASSIGN_OR_RETURN(const model::KeyRun keys, tree.Read(tree.Widen(within, 1)));
      first = std::min(first, keys.curve(0).front().frame - shift);
      last = std::max(last, keys.curve(0).back().frame - shift);
    }
    RETURN_IF_ERROR(CheckMotionSize(*motion.body, last - first));
    std::vector<double> frames = FramesWithin(first, start);
    frames.pop_back();
    const auto lead = std::ssize(frames);
    frames.insert(frames.end(), motion.frames.begin(), motion.frames.end() - 1);
    std::ranges::copy(FramesWithin(end, last), std::back_inserter(frames));
    ASSIGN_OR_RETURN(Motion wide, source_.Read(*target_.slot, std::move(frames)));
    std::ranges::copy(motion.poses, wide.poses.begin() + lead);
    std::vector<PropertyTrack> tracks = std::move(motion.properties);
    for (PropertyTrack& track : tracks) {
      const PropertyTrack* old = wide.Track(track.path);
      Eigen::MatrixXd values = track.values.row(0).replicate(wide.size(), 1);
      values.bottomRows(wide.size() - lead).rowwise() = track.values.bottomRows<1>();
      if (const auto rest = RestOf(before, track)) values.rowwise() = *rest;
      if (old) values = old->values;
      values.middleRows(lead, motion.size()) = track.values;
      track.values = std::move(values);
    }
    motion = std::move(wide);
    motion.properties = std::move(tracks);
    return absl::OkStatus();
  }

  absl::Status DivideOutBeneath(const Motion& before, Motion& motion) const {
    const double weight = target_.layer->layer().influence();
    if (weight == 0) return Unsolvable(target_.WhyNoEffect());
    v1::View view = source_.view();
    view.add_muted_layers(target_.layer->layer().id());
    ASSIGN_OR_RETURN(const Motion beneath, source_.With(view).Read(*target_.slot, motion.frames));
    for (int i = 0; i < motion.size(); ++i) {
      for (int joint = 0; joint < motion.body->size(); ++joint) {
        Transform& each = motion.poses[i][joint];
        each = solve::Difference(beneath.poses[i][joint], each);
        each = {each.location / weight, solve::Power(each.rotation, 1 / weight),
                each.scale.array().sign() * each.scale.array().abs().pow(1 / weight)};
      }
    }
    for (RotationForm& form : motion.forms) form.first_angles.setZero();
    for (PropertyTrack& track : motion.properties) {
      if (track.is_discrete()) continue;
      ASSIGN_OR_RETURN(const PropertyTrack base, TrackBeneath(track, before, beneath, view));
      DivideOut(base, weight, track);
    }
    return absl::OkStatus();
  }

  // `beneath` is what the view shows, which has the layer muted.
  absl::StatusOr<PropertyTrack> TrackBeneath(const PropertyTrack& track, const Motion& before,
                                             const Motion& beneath, const v1::View& view) const {
    if (const PropertyTrack* animated = beneath.Track(track.path)) return *animated;
    for (const PropertyTrack& other : beneath.properties) {
      if (IsSameRotation(track, other)) return other;
    }
    ASSIGN_OR_RETURN(const model::Path path, model::ParsePath(track.path));
    PropertyTrack base = track;
    base.values.setConstant(path.role == Role::kScale ? 1 : 0);
    if (!target_.Channels(track.path).empty()) {
      ASSIGN_OR_RETURN(const Eigen::RowVectorXd rest, ReadRest(view, path));
      const Eigen::Index width = std::min(rest.size(), base.values.cols());
      base.values.leftCols(width).rowwise() = rest.head(width);
    } else if (const auto rest = RestOf(before, track)) {
      base.values.rowwise() = *rest;
    }
    return base;
  }

  // Leaves the values that give the track's when they are combined onto `base`.
  void DivideOut(const PropertyTrack& base, double weight, PropertyTrack& track) const {
    const Role role = RoleOf(track);
    const bool per_component =
        target_.layer->layer().rotation_blend() == v1::ROTATION_BLEND_PER_COMPONENT;
    if (role == Role::kScale) {
      const Eigen::ArrayXXd factors =
          (base.values.array() == 0).select(1.0, track.values.array() / base.values.array());
      track.values = factors.sign() * factors.abs().pow(1 / weight);
    } else if (role == Role::kQuaternion || (model::IsRotation(role) && !per_component)) {
      const std::vector<Eigen::Quaterniond> under = RotationsOf(base);
      std::vector<Eigen::Quaterniond> turns = RotationsOf(track);
      for (size_t i = 0; i < turns.size(); ++i)
        turns[i] = solve::Power(under[i].conjugate() * turns[i], 1 / weight);
      track.values.setZero();
      if (role == Role::kQuaternion) track.values(0, 0) = 1;
      SetRotations(turns, track);
    } else {
      track.values = (track.values - base.values) / weight;
    }
  }

  // For a property that no layer of the view animates.
  absl::StatusOr<Eigen::RowVectorXd> ReadRest(const v1::View& view, const model::Path& path) const {
    v1::PoseQuery query;
    query.set_subject(source_.animation()->id());
    query.set_slot(wanted_.slot);
    *query.mutable_view() = view;
    const eval::CompileOptions options{
        .also = {path},
        .from_identity = source_.animation()->settings().animation().additive(),
        .without_rigs = true};
    ASSIGN_OR_RETURN(PropertyReader reader,
                     PropertyReader::Open(source_.snapshot(), query, options));
    ASSIGN_OR_RETURN(const std::vector<float> values, reader.At(wanted_.frames.front()));
    return Eigen::RowVectorXd(ToVector(reader.Find(path.property)->In(values)).transpose());
  }

  // That in which the strip has the rotation already, if it has.
  void ChooseForm(int joint, RotationForm& form) const {
    for (const Role role : kRotationRoles) {
      const auto channels = target_.Channels(wanted_.body->PathOf(joint, role));
      if (channels.empty()) continue;
      form.role = role;
      const v1::RotationMode order = channels[0]->channel().euler_order();
      form.order = eval::EulerOrderOf(order ? order : wanted_.body->rotation_modes[joint]);
      return;
    }
  }

  absl::Status Verify() const {
    constexpr double kTolerance = 1e-3;
    ASSIGN_OR_RETURN(model::Snapshot after, TryOut(source_.snapshot(), destination_.plan().edits));
    // Not the last frame, on which a loop may start again.
    std::vector<double> frames(wanted_.frames.begin(),
                               wanted_.frames.end() - (wanted_.size() > 1 ? 1 : 0));
    ASSIGN_OR_RETURN(const Motion shown,
                     source_.With(std::move(after)).Read(*target_.slot, std::move(frames)));
    const auto near = [](const auto& a, const auto& b) {
      return (a - b).norm() <= kTolerance * std::max(1.0, a.norm());
    };
    for (int i = 0; i < shown.size(); ++i) {
      for (int joint = 0; joint < shown.body->size(); ++joint) {
        const Transform& a = wanted_.poses[i][joint];
        const Transform& b = shown.poses[i][joint];
        if (!near(a.location, b.location) || !near(a.scale, b.scale) ||
            a.rotation.angularDistance(b.rotation) > kTolerance) {
          return Missed(shown.body->Describe(joint), shown.frames[i]);
        }
      }
    }
    for (const PropertyTrack& track : wanted_.properties) {
      const PropertyTrack* now = shown.Track(track.path);
      if (!track.chosen || track.is_discrete() || !now) continue;
      // One rotation has many sets of numbers.
      const bool turns = IsRotation(track);
      const auto wanted = turns ? RotationsOf(track) : std::vector<Eigen::Quaterniond>();
      const auto given = turns ? RotationsOf(*now) : std::vector<Eigen::Quaterniond>();
      for (int i = 0; i < shown.size(); ++i) {
        if (turns ? wanted[i].angularDistance(given[i]) > kTolerance
                  : !near(track.values.row(i), now->values.row(i))) {
          return Missed(model::Quoted(track.path), shown.frames[i]);
        }
      }
    }
    return absl::OkStatus();
  }

  absl::Status Missed(const std::string& what, double frame) const {
    return Unsolvable("keys in ", Describe(*target_.animation, target_.layer->key),
                      " would not give ", what, " its result at frame ", frame,
                      ", as under an influence, mask, modifier or placement; write to a new layer");
  }

  const KeyTarget target_;
  const MotionSource& source_;
  const Motion& wanted_;
  const std::span<const Parts> parts_;
  Destination& destination_;
};

}  // namespace

absl::Status Overwrite(const Motion& before, const Motion& wanted, std::span<const Parts> parts,
                       Destination& destination) {
  ASSIGN_OR_RETURN(KeyTarget target, destination.source().TargetOf(wanted.slot));
  return Overwriter(std::move(target), wanted, parts, destination).Run(before);
}

}  // namespace pegbar::tools
