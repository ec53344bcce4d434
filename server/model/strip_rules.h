#ifndef PEGBAR_SERVER_MODEL_STRIP_RULES_H_
#define PEGBAR_SERVER_MODEL_STRIP_RULES_H_

#include "absl/status/status.h"
#include "pegbar/v1/strip.pb.h"

namespace pegbar::model {

// All that can be told from a strip's settings alone, once their defaults are filled in.
absl::Status CheckStrip(const v1::Strip& strip);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_STRIP_RULES_H_
