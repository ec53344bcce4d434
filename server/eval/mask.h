#ifndef PEGBAR_SERVER_EVAL_MASK_H_
#define PEGBAR_SERVER_EVAL_MASK_H_

#include <vector>

#include "absl/status/statusor.h"
#include "server/eval/figure.h"

namespace pegbar::eval {

// Some of a figure's components, in ascending order.
using Components = std::vector<int>;

// Brings components in any order, with repeats, into that form.
void Tidy(Components& components);

// A layer's mask as it bears on one figure. By default it lets everything through.
class Mask {
 public:
  static absl::StatusOr<Mask> Make(const ScoreLayer& layer, const Figure& figure);

  // All the components of a rotation have the same.
  float WeightOf(int component) const { return weights_.empty() ? 1 : weights_[component]; }

  Components Passing(Components components) const;

 private:
  std::vector<float> weights_;
};

// The figure's ties, in just the lanes whose posing numbers are among the components.
std::vector<Tie> TiesOf(const Figure& figure, const Components& components);

// The components that a pose passes on to a layer, and how they are mixed.
struct Outcome {
  std::vector<Part> parts;
  std::vector<Tie> ties;  // Of those parts that are numbers which pose a rotation.
};

// The same rotations as a layer with that blend sees them: whole, or as their posing properties.
Components InBlend(const Figure& figure, const Components& components, bool per_component);

// Has a part for all the components, even where the mask gives them no weight.
Outcome MakeOutcome(const Figure& figure, const Components& components, const Mask& mask);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_MASK_H_
