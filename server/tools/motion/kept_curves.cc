#include "server/tools/motion/kept_curves.h"

#include <algorithm>
#include <map>

#include "server/eval/figure.h"
#include "server/model/cancellation.h"
#include "server/model/key_tree.h"
#include "server/model/timing.h"
#include "server/tools/motion/scratch.h"

namespace pegbar::tools {
namespace {

using model::Role;
using Channels = std::vector<model::RecordPtr>;

constexpr double kExact = 5e-5;
constexpr int64_t kMostKeys = 100'000;

// Those of each property. The ways to write one rotation count as one.
std::map<std::string, Channels> ChannelsByProperty(const model::DataBlock& animation,
                                                   const model::Id& slot) {
  std::map<std::string, Channels> found;
  for (const model::RecordPtr& channel : animation.Scan(model::kChannelPrefix)) {
    const model::Path& path = channel->path;
    if (channel->channel().slot() != slot) continue;
    found[model::IsRotation(path.role) ? model::TransformPath(path.Owner(), Role::kQuaternion)
                                       : path.property]
        .push_back(channel);
  }
  return found;
}

// Whether they are numbers under one name, in one strip that plays their frames as they are.
bool StandAlone(const model::DataBlock& animation, const Channels& channels) {
  const model::Record& first = *channels.front();
  const model::RecordPtr strip = animation.LayerOrStrip(first.channel().strip());
  return strip && model::Timing(strip->strip(), {}).plain &&
         std::ranges::all_of(channels, [&](const model::RecordPtr& each) {
           return each->channel().strip() == first.channel().strip() &&
                  each->path.property == first.path.property &&
                  !model::IsDiscrete(each->channel().kind()) &&
                  each->keys().key_count() <= kMostKeys;
         });
}

bool IsChosen(const Motion& motion, const model::Path& path) {
  const int joint = JointMovedBy(*motion.body, path);
  if (joint < 0) {
    const PropertyTrack* track = motion.Track(path.property);
    return track && track->chosen;
  }
  const Parts& chosen = motion.chosen[joint];
  if (model::IsRotation(path.role)) return chosen.rotation;
  return (path.role == Role::kLocation ? chosen.location : chosen.scale) ==
         std::array{true, true, true};
}

bool Agree(const Motion& wanted, const Motion& shown, const model::Path& path) {
  const auto near = [](const auto& a, const auto& b) {
    return a.size() == b.size() && (a - b).norm() <= kExact * std::max(1.0, a.norm());
  };
  const int joint = JointMovedBy(*wanted.body, path);
  const PropertyTrack* wanted_track = wanted.Track(path.property);
  const PropertyTrack* shown_track = shown.Track(path.property);
  const auto agree_on = [&](int i) {
    if (joint < 0) {
      return wanted_track && shown_track &&
             near(wanted_track->values.row(i), shown_track->values.row(i));
    }
    const solve::Transform& a = wanted.poses[i][joint];
    const solve::Transform& b = shown.poses[i][joint];
    if (model::IsRotation(path.role)) return a.rotation.angularDistance(b.rotation) <= kExact;
    return path.role == Role::kLocation ? near(a.location, b.location) : near(a.scale, b.scale);
  };
  for (int i = 0; i < wanted.size(); ++i) {
    if (!agree_on(i)) return false;
  }
  return true;
}

// Nothing for samples, and for keys that the change passes over or makes unfit to store.
absl::StatusOr<std::optional<ChannelKeys>> Changed(const MotionSource& source,
                                                   const model::Record& channel,
                                                   KeptCurves::Change change) {
  const model::KeyTree tree(source.snapshot(), channel);
  ASSIGN_OR_RETURN(model::KeyRun run, tree.Read({0, tree.size()}));
  const auto keys = run.curve(0);
  const bool samples = keys.size() > 2 && keys.front().right_type == curve::HandleType::kNone &&
                       keys.back().frame - keys.front().frame < static_cast<double>(keys.size());
  if (samples || !change(channel, run)) return std::nullopt;
  const v1::Channel& settings = channel.channel();
  ChannelKeys changed{settings.path(), Pack(run, 0, run.size(), model::Packing::kExplicit),
                      settings.kind()};
  if (!model::CheckKeys(changed.keys, run.width()).ok()) return std::nullopt;
  if (settings.euler_order()) changed.order = eval::EulerOrderOf(settings.euler_order());
  if (settings.kind() == v1::CHANNEL_KIND_ROTATION) {
    changed.keys.clear_left_handles();
    changed.keys.clear_right_handles();
  }
  return changed;
}

void CopySettings(const v1::Channel& channel, const v1::ChannelAddress& to, edit::Edits& edits) {
  if (!model::IsBezierKind(channel.kind())) return;
  v1::UpdateChannels& update = *edits.Add()->mutable_update_channels();
  update.mutable_channels()->set_animation(to.animation());
  update.mutable_channels()->set_layer(to.layer());
  update.mutable_channels()->set_slot(to.slot());
  update.mutable_channels()->add_paths(channel.path());
  *update.mutable_values() = channel;
  for (const char* field : {"extrapolation", "smoothing", "modifiers", "round_to_integer"})
    update.mutable_update_mask()->add_paths(field);
}

}  // namespace

int JointMovedBy(const Body& body, const model::Path& path) {
  if (path.role != Role::kOther && path.Owner().empty()) return 0;
  return path.moves_joint && body.skeleton.Find(path.joint) ? body.Find(path.joint).value_or(-1)
                                                            : -1;
}

absl::StatusOr<KeptCurves> KeptCurves::Find(const MotionSource& source, const model::Record& slot,
                                            const Motion& wanted, bool additive, Change change) {
  KeptCurves kept;
  for (const auto& [name, channels] : ChannelsByProperty(*source.animation(), slot.slot().id())) {
    RETURN_IF_ERROR(model::CheckCancelled());
    if (!StandAlone(*source.animation(), channels) || !IsChosen(wanted, channels[0]->path))
      continue;
    std::vector<Curve> curves;
    for (const model::RecordPtr& channel : channels) {
      ASSIGN_OR_RETURN(std::optional<ChannelKeys> keys, Changed(source, *channel, change));
      if (!keys) break;
      curves.push_back({channel, *std::move(keys)});
    }
    if (curves.size() == channels.size())
      std::ranges::move(curves, std::back_inserter(kept.curves_));
  }
  if (kept.curves_.empty()) return kept;
  Scratch scratch(source, slot, additive);
  for (const Curve& curve : kept.curves_) {
    AddKeys(scratch.address(), curve.keys, scratch.edits());
    CopySettings(curve.channel->channel(), scratch.address(), scratch.edits());
  }
  ASSIGN_OR_RETURN(const Motion shown, scratch.Read(wanted.frames));
  std::erase_if(kept.curves_,
                [&](const Curve& curve) { return !Agree(wanted, shown, curve.channel->path); });
  return kept;
}

void KeptCurves::LeaveOut(Motion& motion) const {
  for (const Curve& curve : curves_) {
    const model::Path& path = curve.channel->path;
    const int joint = JointMovedBy(*motion.body, path);
    if (joint < 0) {
      std::erase_if(motion.properties,
                    [&](const PropertyTrack& track) { return track.path == path.property; });
      continue;
    }
    for (Parts* parts : {&motion.animated[joint], &motion.chosen[joint]}) {
      if (path.role == Role::kLocation) parts->location = {};
      if (path.role == Role::kScale) parts->scale = {};
      if (model::IsRotation(path.role)) parts->rotation = false;
    }
  }
}

absl::Status KeptCurves::Put(const model::Id& slot, Destination& destination) const {
  v1::ChannelAddress address;
  address.set_animation(destination.animation());
  address.set_layer(destination.layer());
  address.set_slot(slot);
  for (const Curve& curve : curves_) {
    RETURN_IF_ERROR(destination.Put(slot, curve.keys));
    if (!destination.overwrite())
      CopySettings(curve.channel->channel(), address, destination.plan().edits);
  }
  return absl::OkStatus();
}

}  // namespace pegbar::tools
