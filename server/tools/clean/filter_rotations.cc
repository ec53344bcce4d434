#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "server/model/cancellation.h"
#include "server/tools/clean/result.h"
#include "server/tools/clean/rotation_keys.h"
#include "server/tools/motion/repeat.h"
#include "server/tools/motion/settings.h"
#include "server/tools/motion/write.h"
#include "server/tools/planners.h"

namespace pegbar::tools {
namespace {

using model::Role;

// Mends the segments from `start` to `end`, and returns how many jumped. Later keys are respelled
// along with the last of those, so that the jump does not just move to the end of the range.
int Filter(double start, double end, RotationKeys& rotation) {
  model::KeyRun& keys = rotation.keys;
  Respelling respelling = Respelling::None(keys.width());
  int jumps = 0;
  for (size_t k = 1; k < keys.size(); ++k) {
    Eigen::VectorXd value = rotation.ValueOf(k);
    if (keys.frame(k - 1) >= start && keys.frame(k) <= end) {
      Respelling nearest = Respelling::Nearest(rotation, value, rotation.ValueOf(k - 1));
      jumps += (nearest.Of(value) - respelling.Of(value)).isZero(1e-6) ? 0 : 1;
      respelling = std::move(nearest);
    }
    value = respelling.Of(value);
    for (int c = 0; c < keys.width(); ++c) {
      curve::Key& key = keys.curve(c)[k];
      key.value = static_cast<float>(value[c]);
      key.left.value *= static_cast<float>(respelling.signs[c]);
      key.right.value *= static_cast<float>(respelling.signs[c]);
    }
  }
  return jumps;
}

ChannelKeys KeysOf(const RotationKeys& rotation, size_t channel) {
  const v1::Channel& settings = rotation.channels[channel]->channel();
  model::KeyRun run(settings.width());
  run.Append(curve::Key(), rotation.keys.size());
  for (int c = 0; c < run.width(); ++c)
    std::ranges::copy(rotation.keys.curve(static_cast<int>(channel) + c), run.curve(c).begin());
  return {settings.path(), Pack(run, 0, run.size(), model::Packing::kExplicit), settings.kind()};
}

// Of one slot.
struct Filtered {
  model::RecordPtr slot;
  std::shared_ptr<const Body> body;
  // All the channels of each property in which any has changed.
  std::vector<RotationKeys> rotations;
  int jumps = 0;
};

absl::StatusOr<Filtered> FilterSlot(const MotionSource& source, const model::RecordPtr& slot,
                                    std::vector<std::string>& warnings) {
  ASSIGN_OR_RETURN(const auto skeleton,
                   eval::Skeleton::Load(source.snapshot(), slot->slot().skeleton()));
  Filtered filtered{slot, std::make_shared<const Body>(Body::Of(skeleton))};
  ASSIGN_OR_RETURN(filtered.rotations, ReadRotationKeys(source, *slot, *filtered.body));
  double shift = 0;
  if (source.scope().overwrite()) {
    ASSIGN_OR_RETURN(const KeyTarget target, source.TargetOf(slot->slot().id()));
    shift = target.frame - source.range().start();
    std::erase_if(filtered.rotations, [&](const RotationKeys& each) {
      return each.first().channel().strip() != target.address.strip();
    });
  }
  const auto name_of = [](const RotationKeys& each) {
    return each.first().channel().strip() + each.first().path.property;
  };
  absl::flat_hash_set<std::string> changed;
  for (RotationKeys& rotation : filtered.rotations) {
    RETURN_IF_ERROR(model::CheckCancelled());
    if (rotation.role() == Role::kQuaternion && !rotation.is_whole() && warnings.empty()) {
      warnings.push_back(
          model::Text("quaternions such as ", model::Quoted(rotation.first().path.property),
                      " were left, as their components have keys on different frames"));
    }
    const int jumps = Filter(source.is_whole() ? -HUGE_VAL : source.range().start() + shift,
                             source.is_whole() ? HUGE_VAL : source.range().end() + shift, rotation);
    if (jumps > 0) changed.insert(name_of(rotation));
    filtered.jumps += jumps;
  }
  std::erase_if(filtered.rotations,
                [&](const RotationKeys& each) { return !changed.contains(name_of(each)); });
  return filtered;
}

void WriteOverKeys(const MotionSource& source, const Filtered& filtered, Plan& plan) {
  for (const RotationKeys& rotation : filtered.rotations) {
    v1::ChannelAddress address;
    address.set_animation(source.animation()->id());
    address.set_slot(filtered.slot->slot().id());
    address.set_strip(rotation.first().channel().strip());
    for (size_t c = 0; c < rotation.channels.size(); ++c)
      AddKeys(address, KeysOf(rotation, c), plan.edits);
  }
}

// A new Animation has the rest as samples.
absl::Status WriteRest(const Filtered& filtered, Destination& destination) {
  ASSIGN_OR_RETURN(Motion motion, destination.source().Read(*filtered.slot));
  std::vector<Parts> parts = motion.animated;
  for (PropertyTrack& track : motion.properties) track.chosen = true;
  if (motion.loops) Repeat(motion, parts, destination);
  for (const RotationKeys& rotation : filtered.rotations) {
    const model::Path& path = rotation.first().path;
    std::erase_if(motion.properties, [&](const auto& each) { return each.path == path.property; });
    const auto joint = motion.body->Find(path.joint);
    if (joint.ok() && motion.body->PathOf(*joint, path.role) == path.property)
      parts[*joint].rotation = false;
  }
  return WriteSamples(motion, parts, destination);
}

absl::Status WriteCopies(const Filtered& filtered, Destination& destination) {
  for (const RotationKeys& rotation : filtered.rotations) {
    for (size_t c = 0; c < rotation.channels.size(); ++c) {
      ChannelKeys keys = KeysOf(rotation, c);
      if (rotation.role() == Role::kEuler) keys.order = rotation.order;
      RETURN_IF_ERROR(destination.Put(filtered.slot->slot().id(), std::move(keys)));
      const v1::Channel& settings = rotation.channels[c]->channel();
      if (settings.kind() == v1::CHANNEL_KIND_ROTATION) continue;
      v1::UpdateChannels& update = *destination.plan().edits.Add()->mutable_update_channels();
      update.mutable_channels()->set_animation(destination.animation());
      update.mutable_channels()->set_layer(destination.layer());
      update.mutable_channels()->set_slot(settings.slot());
      update.mutable_channels()->add_paths(settings.path());
      *update.mutable_values() = settings;
      for (const char* field : {"extrapolation", "smoothing", "modifiers"})
        update.mutable_update_mask()->add_paths(field);
    }
  }
  return destination.is_new_animation() ? WriteRest(filtered, destination) : absl::OkStatus();
}

// A copy of keys shows what they did only if nothing else had a say in it.
absl::Status CheckCopies(const MotionSource& source, const MotionSource& result,
                         const Filtered& filtered) {
  constexpr double kSame = 1e-3;
  constexpr size_t kMostTried = 64;
  const v1::FrameRange& range = source.range();
  for (const RotationKeys& rotation : filtered.rotations) {
    const auto joint = filtered.body->Find(rotation.first().path.joint);
    if (!joint.ok()) continue;
    std::vector<double> frames;
    for (size_t k = 0; k < rotation.keys.size(); k += 1 + rotation.keys.size() / kMostTried) {
      const double frame = rotation.keys.frame(k);
      if (frame >= range.start() && frame <= range.end()) frames.push_back(frame);
    }
    if (frames.empty()) frames.push_back(range.start());
    ASSIGN_OR_RETURN(const Motion before, source.Read(*filtered.slot, frames));
    ASSIGN_OR_RETURN(const Motion after, result.Read(*filtered.slot, frames));
    for (int i = 0; i < before.size(); ++i) {
      if (before.poses[i][*joint].rotation.angularDistance(after.poses[i][*joint].rotation) < kSame)
        continue;
      return Unsolvable(
          "on frame ", frames[i], ", the keys of ", model::Quoted(rotation.first().path.property),
          " are mixed with others or retimed, so a copy would change the pose; filter "
          "them in their layer, by overwriting");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Plan> WriteElsewhere(const MotionSource& source, std::span<const Filtered> slots) {
  ASSIGN_OR_RETURN(Destination destination, Destination::Open(source, {"Filter rotations"}));
  for (const Filtered& filtered : slots) RETURN_IF_ERROR(WriteCopies(filtered, destination));
  const std::string animation = destination.animation();
  Plan plan = std::move(destination).Finish();
  ASSIGN_OR_RETURN(const MotionSource result, ResultOf(source, animation, plan));
  for (const Filtered& filtered : slots) RETURN_IF_ERROR(CheckCopies(source, result, filtered));
  return plan;
}

}  // namespace

Planned MakePlan(const model::Snapshot& snapshot, const v1::FilterRotations& tool) {
  ASSIGN_OR_RETURN(const MotionSource source, MotionSource::Open(snapshot, tool.scope()));
  std::vector<std::string> warnings;
  std::vector<Filtered> slots;
  int jumps = 0;
  for (const model::RecordPtr& slot : source.slots()) {
    ASSIGN_OR_RETURN(slots.emplace_back(), FilterSlot(source, slot, warnings));
    jumps += slots.back().jumps;
  }
  Plan plan;
  if (tool.scope().overwrite() && jumps > 0) {
    for (const Filtered& filtered : slots) WriteOverKeys(source, filtered, plan);
  } else {
    ASSIGN_OR_RETURN(plan, WriteElsewhere(source, slots));
  }
  plan.warnings.insert(plan.warnings.end(), warnings.begin(), warnings.end());
  Measure(plan, "jumps", jumps);
  return plan;
}

}  // namespace pegbar::tools
