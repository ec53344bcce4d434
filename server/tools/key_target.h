#ifndef PEGBAR_SERVER_TOOLS_KEY_TARGET_H_
#define PEGBAR_SERVER_TOOLS_KEY_TARGET_H_

#include <span>
#include <vector>

#include "pegbar/v1/pose.pb.h"
#include "server/model/lookup.h"

namespace pegbar::tools {

// Where a key must go for a layer to play it on a frame of the Animation.
struct KeyTarget {
  model::BlockPtr animation;
  model::RecordPtr layer;
  model::RecordPtr slot;       // That shows it.
  model::RecordPtr strip;      // In the layer.
  v1::ChannelAddress address;  // Without a path.
  double frame = 0;            // In the keyframe strip.
  v1::MixMode mode = v1::MIX_MODE_REPLACE;
  // Where a player's joints have other names than the Animation's: from its to the Animation's.
  absl::flat_hash_map<std::string, std::string> own_joints;

  // Between a path as the Animation has it, and as the player shows it.
  model::Path Stored(const model::Path& shown) const;
  model::Path Shown(const model::Path& stored) const;

  bool per_component() const {
    return layer->layer().rotation_blend() == v1::ROTATION_BLEND_PER_COMPONENT;
  }
  std::vector<model::RecordPtr> Channels(std::string_view property) const;
  // Mutes the layer's children, and all that is applied after it.
  v1::View ViewUpToLayer() const;
  // Why keys there have no effect though nothing above hides them, as far as the settings tell.
  std::string WhyNoEffect() const;
};

absl::StatusOr<KeyTarget> FindKeyTarget(const model::Snapshot& snapshot,
                                        const v1::ChannelSelector& place, double frame);

// The stored data-block at `address`, which must play the Animation at the head. Fills in its slot.
absl::StatusOr<model::BlockPtr> FindPlayer(const model::Snapshot& snapshot,
                                           const std::string& address,
                                           const model::DataBlock& animation,
                                           v1::ChannelSelector& place);

// One for each frame. Fails with UNSOLVABLE if two frames play the same keys.
absl::StatusOr<std::vector<KeyTarget>> FindKeyTargets(const model::Snapshot& snapshot,
                                                      const v1::ChannelSelector& place,
                                                      std::span<const double> frames);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_KEY_TARGET_H_
