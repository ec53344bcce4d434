#ifndef PEGBAR_SERVER_CURVE_EVALUATE_H_
#define PEGBAR_SERVER_CURVE_EVALUATE_H_

#include <cstdint>
#include <span>

#include "server/curve/key.h"
#include "server/curve/modifiers.h"

namespace pegbar::curve {

// Consecutive keys of a curve, which may be far longer than what is loaded.
struct KeyWindow {
  std::span<const Key> keys;
  int64_t keys_before = 0;  // In the curve but not in the window.
  int64_t keys_after = 0;
};

// The curve's value at `frame`. The window is not empty and holds, as far as the curve has them,
// two keys on each side of `frame`. Allocates nothing.
double ValueAt(const KeyWindow& window, Extrapolation extrapolation, double frame);

// Likewise through modifiers. If there are any, the window is the whole curve.
double ModifiedValueAt(const KeyWindow& window, Extrapolation extrapolation,
                       std::span<const Modifier> modifiers, double frame);

// The value a frame with which a linearly extrapolated curve goes on before the first of `keys`,
// and after the last. `keys` is not empty.
double SlopeBefore(std::span<const Key> keys);
double SlopeAfter(std::span<const Key> keys);

}  // namespace pegbar::curve

#endif  // PEGBAR_SERVER_CURVE_EVALUATE_H_
