#ifndef PEGBAR_SERVER_TOOLS_EXPLAIN_H_
#define PEGBAR_SERVER_TOOLS_EXPLAIN_H_

#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/review_service.pb.h"
#include "server/model/snapshot.h"

namespace pegbar::tools {

// What a step stands for, by which its author can be found.
struct StepOrigin {
  model::Referent animation;
  model::RecordPtr part;
  std::vector<model::RecordPtr> channels;  // That it plays itself, at its source frame.
};

struct Explanation {
  v1::ExplainResponse response;     // Without revisions, authors and key frames.
  std::vector<StepOrigin> origins;  // For each step.
};

// It runs the evaluator's own steps, one at a time.
absl::StatusOr<Explanation> Explain(const model::Snapshot& snapshot,
                                    const v1::ExplainRequest& request);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_EXPLAIN_H_
