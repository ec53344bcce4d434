#ifndef PEGBAR_SERVER_EVAL_PROGRAM_H_
#define PEGBAR_SERVER_EVAL_PROGRAM_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/pose.pb.h"
#include "server/eval/figure.h"
#include "server/eval/steps.h"
#include "server/model/snapshot.h"

namespace pegbar::eval {

// One target of the output.
struct Pick {
  int offset;  // In a pose of the output.
  // The figure's target, or for property values the property.
  int target = 0;
  const Property* property = nullptr;
};

// All that is done for one slot.
struct Performer {
  std::string label;
  Figure figure;
  Steps steps;
  std::vector<Pick> picks;
  // The picks are all the targets in their order, so matrices need no copying.
  bool picks_all = false;
};

// A query compiled against the data-blocks that it reads. Immutable, and shared between callers.
struct Program {
  std::vector<Performer> performers;
  std::vector<Clip> clips;
  v1::PoseLayout layout;
  // The subject first, then everything else whose change may change a pose.
  std::vector<model::Id> dependencies;
  // Those of the layers that play.
  std::vector<model::RecordPtr> channels;

  size_t Bytes() const;
};

// From the snapshot's cache, unless the contents are new. Reads no keys.
absl::StatusOr<std::shared_ptr<const Program>> Compile(const model::Snapshot& snapshot,
                                                       const v1::PoseQuery& query);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_PROGRAM_H_
