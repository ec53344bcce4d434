#ifndef PEGBAR_TESTS_SERVER_EVAL_PLAIN_STACK_H_
#define PEGBAR_TESTS_SERVER_EVAL_PLAIN_STACK_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/model/key_run.h"
#include "server/model/selection.h"

// One slot of an Animation as a tree, with a copy of its source in each strip.

namespace pegbar::plain {

using JointsPtr = std::shared_ptr<const model::Joints>;

struct Channel {
  model::RecordPtr record;
  model::KeyRun keys;
  v1::RotationMode order;  // Its own, or else that of its joint, if it has one.
};

// A channel somewhere within a source, or what a placement there gives.
struct Listed {
  model::Path path;     // As it is played outside the source.
  v1::Channel channel;  // Empty for a placement.
  v1::RotationMode order = v1::ROTATION_MODE_UNSPECIFIED;
  int end = 0;  // Of its components.
  bool per_component = false;
};

struct Layer;

// What a strip plays.
struct Source {
  enum class Type : uint8_t { kKeys, kMeta, kAnimation };

  Type type = Type::kKeys;
  std::map<std::string, std::vector<Channel>> channels;  // By NameOf.
  std::vector<Layer> layers;
  bool is_additive = false;
  v1::FrameRate rate;
  v1::UpAxis up_axis = v1::UP_AXIS_UNSPECIFIED;
  JointsPtr joints;
  JointsPtr outer_joints;
  std::vector<v1::PathMapping> paths;

  std::vector<Listed> listed;
  std::map<std::string, model::Path> inner_paths;  // By NameOf the path outside.

  // Where a path of the source is played, if anywhere.
  std::optional<model::Path> OuterPath(const model::Path& inner) const;
};

struct Strip {
  v1::Strip settings;
  v1::FrameRate rate;  // Of its layer.
  std::optional<Channel> time;
  std::optional<Channel> influence;
  std::optional<Channel> fade;
  Source source;
  std::optional<Source> reference_pose;
};

struct Layer {
  v1::Layer settings;
  model::Id slot;
  std::vector<model::ChannelMatcher> mask;
  std::optional<Channel> influence;
  std::optional<Channel> choice;
  std::vector<Strip> strips;  // Those that take part, by start.
  std::vector<Layer> children;
  std::vector<Listed> listed;

  bool per_component() const {
    return settings.rotation_blend() == v1::ROTATION_BLEND_PER_COMPONENT;
  }
};

// The joint that a name binds to, or null.
const v1::Joint* Bind(const JointsPtr& joints, const std::string& name);

// The joint that a placement moves, or null for the data-block itself, and the path before its
// properties.
const v1::Joint* PlacedJoint(const JointsPtr& joints, const v1::Placement& placement);
std::string PlacedOwner(const JointsPtr& joints, const v1::Placement& placement);

inline bool Turns(const v1::Placement& placement) {
  return placement.heading() != 0 || !placement.rotation().empty();
}

// A slot as `player` would play it, which is null for the slot's own skeleton.
Source Load(const model::Snapshot& snapshot, const model::BlockPtr& animation,
            const model::Id& slot, const JointsPtr& player);

}  // namespace pegbar::plain

#endif  // PEGBAR_TESTS_SERVER_EVAL_PLAIN_STACK_H_
