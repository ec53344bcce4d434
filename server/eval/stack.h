#ifndef PEGBAR_SERVER_EVAL_STACK_H_
#define PEGBAR_SERVER_EVAL_STACK_H_

#include <span>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "pegbar/v1/pose.pb.h"
#include "server/eval/score.h"

namespace pegbar::eval {

// A layer that takes part in an evaluation.
struct Playing {
  const ScoreLayer* layer;
  // False if it is there only for the sake of a soloed layer within it.
  bool audible;
};

// Says which layers and strips are left by mute, choice and one caller's view.
class Stack {
 public:
  Stack() = default;
  // Each name of the view must be that of a layer in one of the Animations. If `lenient`, that goes
  // only for those that it solos.
  static absl::StatusOr<Stack> Make(std::span<const model::BlockPtr> animations,
                                    const v1::View& view, bool lenient = false);

  bool top_is_audible() const { return soloed_.empty(); }

  // From the bottom up.
  std::vector<Playing> LayersOf(const Source& source, bool audible) const;
  std::vector<Playing> ChildrenOf(const Playing& parent) const;
  bool Plays(const ScoreStrip& strip, bool audible) const;

  // The channel that picks one of those children at each frame. Null if they all play.
  model::RecordPtr KeyedChoice(const ScoreLayer& parent) const;

 private:
  std::vector<Playing> Choose(std::span<const ScoreLayer> layers, const ScoreLayer* parent,
                              bool audible) const;
  bool LeadsToSolo(const ScoreLayer& layer) const;
  bool LeadsToSolo(const Source& source) const;
  bool AnyLeadsToSolo(std::span<const ScoreLayer> layers) const;

  absl::flat_hash_set<model::Id> muted_;
  absl::flat_hash_set<model::Id> soloed_;
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_STACK_H_
