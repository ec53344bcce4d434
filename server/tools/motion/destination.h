#ifndef PEGBAR_SERVER_TOOLS_MOTION_DESTINATION_H_
#define PEGBAR_SERVER_TOOLS_MOTION_DESTINATION_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "server/tools/motion/channel_keys.h"
#include "server/tools/motion/source.h"
#include "server/tools/plan.h"

namespace pegbar::tools {

struct DestinationOptions {
  // Of a new layer, unless the scope gives one. It gets a number if it is taken.
  std::string layer_name;
  // If set, the result is always a new Animation, called this unless the scope gives a name.
  std::string animation_name;
  // A new Animation's, where they differ from the source's.
  std::optional<v1::Animation> settings;
  std::optional<v1::Reference> skeleton;
  bool with_events = true;
};

// Where a ToolScope's result goes: gathers the edits that make the place and put keys there.
class Destination {
 public:
  static absl::StatusOr<Destination> Open(const MotionSource& source,
                                          const DestinationOptions& options);

  const MotionSource& source() const { return source_; }
  bool overwrite() const { return source_.scope().overwrite(); }
  bool is_new_animation() const { return is_new_animation_; }
  // The address of the Animation, and the id of the layer that keys go to.
  const std::string& animation() const { return animation_; }
  const model::Id& layer() const { return layer_; }
  // For results, warnings, and further edits.
  Plan& plan() { return plan_; }

  // Adds a layer on top, to which keys go from now on. Its name gets a number if it is taken.
  void AddLayer(v1::Layer layer);
  // The frames that new layers cover, if that is not all. At first they are the scope's.
  void Cover(std::optional<v1::FrameRange> range) { covered_ = std::move(range); }
  // The newest layer repeats these frames without end. The joint, if any, travels on each time.
  // An empty name is the slot's own transform.
  void Loop(const v1::FrameRange& range, const std::optional<std::string>& travelling);

  // When overwriting, they replace the property's keys over the range and their own frames.
  absl::Status Put(const model::Id& slot, ChannelKeys keys);

  // If no key was put, the plan makes nothing and has a warning.
  Plan Finish() &&;

 private:
  struct NewLayer {
    model::Id id;
    std::optional<v1::Strip> loop;
    // Rotations that only a per-component layer can change, and whether any other needs the arc.
    std::vector<std::string> separate_paths;
    bool needs_arc = false;
  };

  explicit Destination(MotionSource source)
      : source_(std::move(source)), replacer_(source_.snapshot()) {}

  absl::Status MakeAnimation(const std::string& name, const DestinationOptions& options);
  absl::Status NoteBlend(const model::Id& slot, const std::string& text);
  void SettleBlend(const NewLayer& layer);

  MotionSource source_;
  std::string animation_;
  model::Id layer_;
  bool is_new_animation_ = false;
  bool has_keys_ = false;
  std::optional<v1::FrameRange> covered_;
  std::vector<NewLayer> new_layers_;
  absl::flat_hash_set<std::string> layer_names_;
  // One sample of each slot that gets rotations, to tell which of them are mixed per component.
  absl::flat_hash_map<model::Id, Motion> poses_;
  KeyReplacer replacer_;
  Plan plan_;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_DESTINATION_H_
