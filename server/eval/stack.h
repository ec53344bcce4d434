#ifndef PEGBAR_SERVER_EVAL_STACK_H_
#define PEGBAR_SERVER_EVAL_STACK_H_

#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/pose.pb.h"
#include "server/model/data_block.h"

namespace pegbar::eval {

// A layer that takes part in an evaluation.
struct Playing {
  model::RecordPtr layer;
  // Null if it is there only for the sake of a soloed layer within it.
  model::RecordPtr strip;
  // It has children, even if none of them plays.
  bool is_group = false;
  std::vector<Playing> children;
};

// The layers that mute, choice and the caller's view leave, from the bottom up.
absl::StatusOr<std::vector<Playing>> PlayingLayers(const model::DataBlock& animation,
                                                   const v1::View& view);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_STACK_H_
