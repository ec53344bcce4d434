#ifndef PEGBAR_SERVER_EVAL_LAYOUT_H_
#define PEGBAR_SERVER_EVAL_LAYOUT_H_

#include "absl/status/status.h"
#include "server/eval/program.h"

namespace pegbar::eval {

// Chooses the query's targets: gives the performers their picks, and completes the layout.
absl::Status LayOutOutput(const v1::PoseQuery& query, const NameTable& names, Program& program);

void SetFingerprint(v1::PoseLayout& layout);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_LAYOUT_H_
