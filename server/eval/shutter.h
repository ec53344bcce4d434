#ifndef PEGBAR_SERVER_EVAL_SHUTTER_H_
#define PEGBAR_SERVER_EVAL_SHUTTER_H_

#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/pose.pb.h"

namespace pegbar::eval {

struct ShutterSample {
  double offset;  // In frames.
  double weight;
};

// In the order of time.
absl::StatusOr<std::vector<ShutterSample>> SamplesOf(const v1::Shutter& shutter);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_SHUTTER_H_
