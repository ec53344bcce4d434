#ifndef PEGBAR_SERVER_EVAL_RIG_COMPILER_H_
#define PEGBAR_SERVER_EVAL_RIG_COMPILER_H_

#include "server/eval/rig/linker.h"

namespace pegbar::eval {

// Adds the operations of the linker's last instance. A node whose target is missing is left out
// with a warning, and so are those that take its value.
absl::Status CompileRig(const LoadedRig& rig, RigLinker& linker);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_RIG_COMPILER_H_
