#ifndef PEGBAR_SERVER_TOOLS_CLEAN_RESULT_H_
#define PEGBAR_SERVER_TOOLS_CLEAN_RESULT_H_

#include <string>

#include "server/tools/motion/source.h"
#include "server/tools/plan.h"

namespace pegbar::tools {

// Reads what a plan for `source` would make of the Animation at an address: the same or a new one.
inline absl::StatusOr<MotionSource> ResultOf(const MotionSource& source,
                                             const std::string& animation, const Plan& plan) {
  ASSIGN_OR_RETURN(model::Snapshot after, TryOut(source.snapshot(), plan.edits));
  if (!source.scope().has_to_animation()) return source.With(std::move(after));
  v1::ToolScope scope;
  scope.mutable_channels()->set_animation(animation);
  *scope.mutable_range() = source.range();
  return MotionSource::Open(after, scope);
}

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_CLEAN_RESULT_H_
