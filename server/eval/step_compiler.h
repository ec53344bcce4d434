#ifndef PEGBAR_SERVER_EVAL_STEP_COMPILER_H_
#define PEGBAR_SERVER_EVAL_STEP_COMPILER_H_

#include <string>
#include <vector>

#include "server/eval/stack.h"
#include "server/eval/steps.h"

namespace pegbar::eval {

// What the figures of one program share.
struct Workshop {
  const model::Snapshot& snapshot;
  Stack stack;
  bool from_identity = false;  // Layers start as those of an additive Animation do.
  NameTable names;
  std::vector<std::string> warnings;
};

// It reads the keys of layers' and strips' own channels, and evaluates the few poses that reference
// poses and root travel need. A precedent, whose score must differ only in keys, lends it its
// clips, and then not all warnings are given.
absl::StatusOr<Steps> CompileSteps(const Score& score, const Figure& figure, Workshop& workshop,
                                   const Steps* precedent);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_STEP_COMPILER_H_
