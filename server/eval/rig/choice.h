#ifndef PEGBAR_SERVER_EVAL_RIG_CHOICE_H_
#define PEGBAR_SERVER_EVAL_RIG_CHOICE_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "server/eval/cast.h"
#include "server/eval/figure_builder.h"
#include "server/model/rig.h"

// Which rigs may be active on each member of a cast.

namespace pegbar::eval {

struct LoadedRig {
  model::BlockPtr block;
  model::RigGraph graph;
};

// For each member, the one that it has and then those that its keys choose. Empty if none has any.
using RigChoice = std::vector<std::vector<std::shared_ptr<const LoadedRig>>>;

// There is a score for each member, which may be null.
absl::StatusOr<RigChoice> ChooseRigs(const Cast& cast,
                                     std::span<const std::shared_ptr<const Score>> scores,
                                     std::vector<std::string>& warnings);

// For each member, what its figure needs whether or not rigs run: their controls.
std::vector<RigNeeds> ControlsOf(const Cast& cast, const RigChoice& choice);

// As FindCast. But where a rig of an Animation names slots, those that are not asked for are there
// too, without being shown.
absl::StatusOr<Cast> FindRiggedCast(const model::Referent& subject, const std::string& slot);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_RIG_CHOICE_H_
