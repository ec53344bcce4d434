#ifndef PEGBAR_SERVER_EVAL_TOGETHER_H_
#define PEGBAR_SERVER_EVAL_TOGETHER_H_

#include <functional>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "server/eval/program.h"

namespace pegbar::eval {

// Has a job run on another thread. It may be late, but must run before the library closes.
using AskForHelp = absl::FunctionRef<void(std::function<void()>)>;

// As Evaluator::Evaluate, but a crowd's troupes are shared with up to `helpers` other threads. It
// never waits for one that has not begun.
absl::Status EvaluateTogether(const model::Snapshot& snapshot, const ProgramPtr& program,
                              std::span<const double> frames, float* out, size_t helpers,
                              AskForHelp ask);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_TOGETHER_H_
