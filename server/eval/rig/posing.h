#ifndef PEGBAR_SERVER_EVAL_RIG_POSING_H_
#define PEGBAR_SERVER_EVAL_RIG_POSING_H_

#include <array>

#include "server/eval/rig/bones.h"

namespace pegbar::eval {

// The values of an operation's operands. Null where one is absent.
using RigInputs = std::array<const RigValue*, 4>;

// Carries out, at full weight, an operation that poses its bones in closed form.
void PoseBones(const RigOp& op, const RigInputs& in, Bones& bones);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_RIG_POSING_H_
