#ifndef PEGBAR_SERVER_EVAL_LAYOUT_H_
#define PEGBAR_SERVER_EVAL_LAYOUT_H_

#include "absl/status/status.h"
#include "server/eval/program.h"

namespace pegbar::eval {

// Chooses the query's targets: gives the performers their picks, and completes the layout.
absl::Status LayOutOutput(const v1::PoseQuery& query, const NameTable& names, Program& program);

void SetFingerprint(v1::PoseLayout& layout);

// Once the output is laid out and the rigs are linked.
std::vector<Troupe> DivideIntoTroupes(const v1::PoseQuery& query, const Program& program);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_LAYOUT_H_
