#ifndef PEGBAR_SERVER_EVAL_SCORE_H_
#define PEGBAR_SERVER_EVAL_SCORE_H_

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "server/eval/binding.h"
#include "server/model/timing.h"

// All that one slot of an Animation holds and instances, muted or not, with its references followed
// and its paths bound. What is instanced many times in the same way is there once.

namespace pegbar::eval {

struct Source;

struct BoundChannel {
  model::RecordPtr record;
  const Name* name;
};

struct ScoreStrip {
  model::RecordPtr record;
  model::Timing timing;
  const Source* source = nullptr;
  const Source* reference_pose = nullptr;  // Null for rest.
  const Name* placed = nullptr;            // The location that its placement moves, if any.
  bool turned = false;                     // The placement itself rotates it.

  const v1::Strip& settings() const { return record->strip(); }
};

struct ScoreLayer {
  model::RecordPtr record;
  const Scope* scope = nullptr;
  // By start and then end, without those that have no channels for the slot.
  std::vector<ScoreStrip> strips;
  std::vector<ScoreLayer> children;

  const v1::Layer& settings() const { return record->layer(); }
  const model::DataBlock& animation() const { return *scope->played.block; }
  bool per_component() const {
    return settings().rotation_blend() == v1::ROTATION_BLEND_PER_COMPONENT;
  }
};

// What a strip plays.
struct Source {
  enum class Kind : uint8_t { kKeys, kMeta, kAnimation };

  Kind kind = Kind::kKeys;
  const Scope* scope = nullptr;
  std::vector<BoundChannel> channels;  // Those that do not bind too.
  std::vector<ScoreLayer> layers;
  bool has_channels = false;  // At any depth.
};

// A slot of an Animation, and what it is played on.
struct Casting {
  model::Referent played;
  model::Id slot;  // Empty: no channels, but every strip.
  Skeleton target;
  std::string joint_namespace;
  PathMappings paths;
};

struct Score {
  const Source* top = nullptr;
  std::deque<Scope> scopes;  // The first is the outermost.
  // For each scope. Scores whose paths bind alike share them, and then none adds any.
  std::shared_ptr<std::deque<Scope::Names>> names;
  std::deque<Source> sources;
  std::vector<std::string> warnings;
  size_t bytes = 0;
};

// Takes the count of its channels, strips and layers from `room`, and fails if that runs out. A
// precedent, which must differ only in keys, lends it its names.
absl::StatusOr<std::shared_ptr<const Score>> ReadScore(const Casting& casting, int64_t& room,
                                                       const Score* precedent = nullptr);

// The slot of the source that an Animation strip plays for a slot. May be null.
model::RecordPtr SourceSlot(const model::DataBlock& animation, const v1::AnimationStrip& strip,
                            const v1::Slot& slot, const model::DataBlock& source);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_SCORE_H_
