#ifndef PEGBAR_SERVER_EVAL_GHOSTS_H_
#define PEGBAR_SERVER_EVAL_GHOSTS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/ghost.pb.h"
#include "server/eval/program.h"

namespace pegbar::eval {

// The frames of a query's ghosts, in order. `program` is that of its pose query.
absl::StatusOr<std::vector<double>> GhostFrames(const model::Snapshot& snapshot,
                                                const Program& program,
                                                const v1::GhostQuery& query);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_GHOSTS_H_
