#include "server/tools/key_target.h"

#include <algorithm>

#include "server/edit/blocks.h"
#include "server/edit/channel_editor.h"
#include "server/eval/control.h"
#include "server/model/instancing.h"
#include "server/model/layer_rules.h"
#include "server/model/references.h"
#include "server/model/timing.h"
#include "server/tools/plan.h"

namespace pegbar::tools {
namespace {

using model::DataBlock;
using model::Describe;
using model::RecordPtr;
using model::Text;

bool Covers(const v1::Strip& strip, double frame) {
  return (!strip.has_start() || strip.start() <= frame) &&
         (!strip.has_end() || frame <= strip.end());
}

absl::StatusOr<double> FrameWithin(const model::Snapshot& snapshot, const DataBlock& animation,
                                   const model::Record& strip, double frame) {
  if (!Covers(strip.strip(), frame)) {
    return Unsolvable(Describe(animation, strip.key), " does not cover frame ", frame);
  }
  ASSIGN_OR_RETURN(
      const eval::ControlPtr curve,
      eval::Control::Load(snapshot, animation.OwnChannel(strip.strip().id(), model::kTimePath)));
  const model::Timing timing(strip.strip(), {});
  return (curve ? timing.AtCurveValue(curve->At(frame)) : timing.At(frame)).frame;
}

// The frame of a layer, or of a strip's source, that plays on the Animation's.
absl::StatusOr<double> FrameOf(const model::Snapshot& snapshot, const DataBlock& animation,
                               const RecordPtr& part, double frame) {
  const RecordPtr holder = animation.LayerOrStrip(part->Holder());
  if (part->value.has_strip()) {
    if (!holder) {
      return Unsolvable(Describe(animation, part->key),
                        " is a key group, which has no frames of its own; name a Reference strip "
                        "that plays its keys");
    }
    ASSIGN_OR_RETURN(const double in_layer, FrameOf(snapshot, animation, holder, frame));
    return FrameWithin(snapshot, animation, *part, in_layer);
  }
  absl::StatusOr<double> within = holder ? FrameOf(snapshot, animation, holder, frame) : frame;
  if (within.ok() || !holder->value.has_strip()) return within;
  // A Meta strip's layers also play wherever it is instanced.
  for (const RecordPtr& other : animation.Scan(model::kStripPrefix)) {
    if (other->strip().reference().strip() != holder->strip().id()) continue;
    if (absl::StatusOr<double> there = FrameOf(snapshot, animation, other, frame); there.ok())
      return there;
  }
  return within;
}

// The last to start of the strips that play keys there. An empty one serves only if it is finite or
// alone, since it would otherwise halve the effect of all the others.
absl::StatusOr<RecordPtr> StripAt(const DataBlock& animation, const model::Record& layer,
                                  const model::Id& slot, double frame) {
  const std::vector<RecordPtr> strips = animation.StripsOf(layer.layer().id());
  const auto is_empty = [&](const RecordPtr& r) {
    return r->strip().mute() ||
           (r->strip().has_keyframe() &&
            animation.Scan(model::ChannelPrefix(r->strip().id(), slot)).empty());
  };
  const bool all_empty = std::ranges::all_of(strips, is_empty);
  RecordPtr best;
  for (const RecordPtr& strip : strips) {
    const v1::Strip& settings = strip->strip();
    const RecordPtr holder = model::HolderOfContent(animation, strip);
    if (settings.mute() || !Covers(settings, frame) || !holder || !holder->strip().has_keyframe())
      continue;
    const bool finite = settings.has_start() || settings.has_end();
    if (!is_empty(strip) || ((finite || all_empty) && (!best || is_empty(best)))) best = strip;
  }
  if (best) return best;
  return Unsolvable("no strip of ", Describe(animation, layer.key), " plays keys at frame ", frame,
                    "; key a layer above it, or add a keyframe strip there");
}

model::Path WithJoint(const model::Path& path, const std::string& joint) {
  const std::string rest = path.ToString().substr(model::JointPath(path.joint).size());
  return model::ParsePath(model::JointPath(joint) + rest).value_or(path);
}

}  // namespace

model::Path KeyTarget::Stored(const model::Path& shown) const {
  const auto own = own_joints.find(shown.joint);
  return own == own_joints.end() ? shown : WithJoint(shown, own->second);
}

model::Path KeyTarget::Shown(const model::Path& stored) const {
  const auto pair =
      std::ranges::find_if(own_joints, [&](const auto& p) { return p.second == stored.joint; });
  return pair == own_joints.end() ? stored : WithJoint(stored, pair->first);
}

std::vector<RecordPtr> KeyTarget::Channels(std::string_view property) const {
  const auto found =
      animation->Scan(model::ChannelPrefix(address.strip(), address.slot(), property));
  return {found.begin(), found.end()};
}

v1::View KeyTarget::ViewUpToLayer() const {
  v1::View view;
  for (const RecordPtr& child : animation->ChildrenOf(layer->layer().id()))
    view.add_muted_layers(child->layer().id());
  for (RecordPtr at = layer; at; at = animation->LayerOrStrip(at->Holder())) {
    if (!at->value.has_layer()) continue;
    const std::vector<RecordPtr> siblings = animation->ChildrenOf(at->Holder());
    for (auto above = std::ranges::find(siblings, at) + 1; above != siblings.end(); ++above) {
      view.add_muted_layers((*above)->layer().id());
    }
  }
  return view;
}

std::string KeyTarget::WhyNoEffect() const {
  bool masked = false;
  for (RecordPtr at = strip; at; at = animation->LayerOrStrip(at->Holder())) {
    const bool is_layer = at->value.has_layer();
    const std::string name = Describe(*animation, at->key);
    const model::Id& id = is_layer ? at->layer().id() : at->strip().id();
    if (is_layer ? at->layer().mute() : at->strip().mute()) return Text(name, " is muted");
    if (animation->OwnChannel(id, is_layer ? model::kInfluencePath : model::kStripInfluencePath))
      continue;
    if ((is_layer ? at->layer().influence() : at->strip().influence()) == 0)
      return Text(name, " has an influence of 0");
    masked |= !at->layer().mask().empty();
  }
  return Text(masked ? "a mask leaves it out, or " : "",
              "on that frame a fade or a keyed influence is 0, or the layer is not chosen");
}

absl::StatusOr<KeyTarget> FindKeyTarget(const model::Snapshot& snapshot,
                                        const v1::ChannelSelector& place, double frame) {
  KeyTarget target;
  ASSIGN_OR_RETURN(target.animation, FindAnimation(snapshot, place.animation()));
  const DataBlock& animation = *target.animation;
  RETURN_IF_ERROR(model::InstancingCheck().Run(snapshot, animation));
  ASSIGN_OR_RETURN(target.slot, FindSlot(animation, place.slot()));
  model::Id slot = target.slot->slot().id();
  if (place.strip().empty()) {
    ASSIGN_OR_RETURN(const RecordPtr layer, FindLayer(animation, place.layer()));
    ASSIGN_OR_RETURN(const double in_layer, FrameOf(snapshot, animation, layer, frame));
    ASSIGN_OR_RETURN(target.strip, StripAt(animation, *layer, slot, in_layer));
  } else {
    ASSIGN_OR_RETURN(target.strip, FindStrip(animation, place.layer(), place.strip()));
  }
  ASSIGN_OR_RETURN(target.frame, FrameOf(snapshot, animation, target.strip, frame));
  target.layer = animation.Find(model::LayerKey(target.strip->Holder()));
  RETURN_IF_ERROR(model::CheckUnprotected(animation, target.strip->Holder()));

  const v1::Strip& strip = target.strip->strip();
  const RecordPtr holder = model::HolderOfContent(animation, target.strip);
  const std::string name = Describe(animation, target.strip->key);
  if (!holder || !holder->strip().has_keyframe())
    return Unsolvable(name, " plays no keys of its own; key a layer above it");
  if (!strip.reference().paths().empty())
    return Unsolvable(name, " maps paths; key the strip that it instances");
  if (const auto& pairs = strip.reference().slots(); !pairs.empty()) {
    const auto pair = std::ranges::find(pairs, slot, &v1::SlotMapping::slot);
    if (pair == pairs.end())
      return Unsolvable(name, " plays nothing for ", Describe(animation, target.slot->key));
    slot = pair->source_slot();
  }
  target.address.set_animation(animation.id());
  target.address.set_strip(holder->strip().id());
  target.address.set_slot(slot);
  target.mode = strip.mix_mode() != v1::MIX_MODE_UNSPECIFIED ? strip.mix_mode()
                                                             : target.layer->layer().mix_mode();
  return target;
}

absl::StatusOr<model::BlockPtr> FindPlayer(const model::Snapshot& snapshot,
                                           const std::string& address,
                                           const model::DataBlock& animation,
                                           v1::ChannelSelector& place) {
  ASSIGN_OR_RETURN(model::BlockPtr player,
                   FindPreferring(snapshot, address, {v1::DATA_BLOCK_TYPE_OBJECT}));
  RETURN_IF_ERROR(edit::CheckPresent(*player));
  ASSIGN_OR_RETURN(const model::Referent whole, model::ResolveOverride({snapshot, player}));
  const v1::Assignment& assignment = whole.block->settings().assignment();
  if (place.slot().empty()) place.set_slot(assignment.slot());
  const model::RecordPtr slot = FindSlot(animation, place.slot()).value_or(nullptr);
  if (assignment.animation().data_block() != animation.id() ||
      !model::FollowsHead(assignment.animation()) || !slot ||
      slot->slot().id() != assignment.slot() || player->settings().has_animation()) {
    return model::InvalidValue(Describe(*player), " does not play that slot of ",
                               Describe(animation), " at the head");
  }
  return player;
}

absl::StatusOr<std::vector<KeyTarget>> FindKeyTargets(const model::Snapshot& snapshot,
                                                      const v1::ChannelSelector& place,
                                                      std::span<const double> frames) {
  std::vector<KeyTarget> targets;
  std::vector<std::tuple<model::Id, double, double>> landings;
  for (const double frame : frames) {
    ASSIGN_OR_RETURN(KeyTarget target, FindKeyTarget(snapshot, place, frame));
    landings.emplace_back(target.address.strip(), target.frame, frame);
    targets.push_back(std::move(target));
  }
  std::ranges::sort(landings);
  for (size_t i = 1; i < landings.size(); ++i) {
    const auto& [strip, key_frame, frame] = landings[i];
    const auto& [other_strip, other_key_frame, other_frame] = landings[i - 1];
    if (strip != other_strip || key_frame - other_key_frame > edit::kSameKeyDistance) continue;
    return Unsolvable(Describe(*targets[0].animation, targets[0].layer->key),
                      " plays the same keys at frames ", other_frame, " and ", frame,
                      "; key a layer above it");
  }
  return targets;
}

}  // namespace pegbar::tools
