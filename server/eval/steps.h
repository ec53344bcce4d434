#ifndef PEGBAR_SERVER_EVAL_STEPS_H_
#define PEGBAR_SERVER_EVAL_STEPS_H_

#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "server/eval/clip.h"
#include "server/eval/stack.h"

namespace pegbar::eval {

// One layer's work for one figure. Clips are given by their place in ClipTable::clips, or -1.
struct Step {
  MixMode mode = MixMode::kReplace;
  float influence = 1;
  int influence_clip = -1;  // Writes the first number of a pose, if the influence is keyed.
  int clip = -1;

  // False: the clip carries the mask and is mixed straight onto the pose. True: the clip and the
  // children make a pose of their own, which is then mixed through `outcome`.
  bool is_group = false;
  std::vector<Part> outcome;
  std::vector<Step> children;
  bool averages = false;
  float divisor = 0;  // Of an average. 0 means the sum of the weights, or at least 1.
};

// The clips of a whole program.
struct ClipTable {
  std::vector<Clip> clips;
  absl::flat_hash_map<model::Id, int> influences;  // By layer, since all slots share them.
  // The slots' channels in the layers that play.
  std::vector<model::RecordPtr> channels;
  // Those of them that lose to another way of writing the same rotation.
  std::vector<model::RecordPtr> overruled;
};

struct Steps {
  std::vector<Step> list;
  int poses_needed = 1;  // At once.
  bool need_euler_hints = false;
  size_t bytes = 0;
};

absl::StatusOr<Steps> CompileSteps(const model::DataBlock& animation,
                                   std::span<const Playing> layers, const model::Id& slot,
                                   const Figure& figure, ClipTable& table);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_STEPS_H_
