#ifndef PEGBAR_SERVER_EVAL_LOOPS_H_
#define PEGBAR_SERVER_EVAL_LOOPS_H_

#include <span>
#include <vector>

#include "server/curve/key.h"
#include "server/curve/modifiers.h"

namespace pegbar::eval {

// Plain keys that give the values of a modified curve from frame `start` to `end`, and a little
// beyond. Empty unless the modifiers only repeat it without end and without a jump, and the keys
// are not too many.
std::vector<curve::Key> UnrollLoop(std::span<const curve::Key> keys,
                                   std::span<const curve::Modifier> modifiers, double start,
                                   double end);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_LOOPS_H_
