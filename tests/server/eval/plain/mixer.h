#ifndef PEGBAR_TESTS_SERVER_EVAL_PLAIN_MIXER_H_
#define PEGBAR_TESTS_SERVER_EVAL_PLAIN_MIXER_H_

#include <optional>
#include <vector>

#include "tests/server/eval/plain/mixing.h"
#include "tests/server/eval/plain/space.h"
#include "tests/server/eval/plain/timing.h"

namespace pegbar::plain {

// Takes one property up through layers, and down into what their strips play.
class Mixer {
 public:
  Mixer(Scope scope, Property property, Rounding& rounding)
      : scope_(std::move(scope)), property_(std::move(property)), rounding_(rounding) {}

  // An Animation played by itself.
  Value Play(const Source& animation, double frame) const;

 private:
  // For the same property under the name that it has within a source, if it is there.
  std::optional<Mixer> Enter(const Source& source) const;

  Weights MaskOf(const Layer& layer) const;
  Weights WeightsOf(const Layer& layer, double frame) const;
  Components Has(const Layer& layer) const;
  Components Has(const Source& source, bool per_component) const;

  Value Apply(const Layer& layer, double frame, const Value& beneath) const;
  Value Fill(const Layer& layer, double frame, const Value& start) const;
  Value MixStrips(const Layer& layer, v1::MixMode mode, const Weights& weights, double frame,
                  const Value& beneath) const;
  Given Give(const Strip& strip, Mixing mixing, double frame, const Value& beneath) const;
  Given Give(const Source& source, Mixing mixing, double frame, const Value& beneath) const;
  bool Places(const Strip& strip, bool has_it) const;
  void Place(const Strip& strip, Mixing mixing, int repeats, Given& given) const;

  Scope scope_;
  Property property_;
  Rounding& rounding_;
};

}  // namespace pegbar::plain

#endif  // PEGBAR_TESTS_SERVER_EVAL_PLAIN_MIXER_H_
