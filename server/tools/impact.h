#ifndef PEGBAR_SERVER_TOOLS_IMPACT_H_
#define PEGBAR_SERVER_TOOLS_IMPACT_H_

#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/diff.pb.h"
#include "server/model/snapshot.h"

namespace pegbar::tools {

// What would play something else, were a data-block played in another state.
class ImpactSurvey {
 public:
  // `drafted` is `now` with any edits over it, and `candidate` resolves there.
  static absl::StatusOr<ImpactSurvey> Make(const model::Snapshot& now,
                                           const model::Snapshot& drafted,
                                           const v1::Reference& candidate);

  // In order, and not yet measured.
  const std::vector<v1::Impact>& impacts() const { return impacts_; }
  absl::StatusOr<v1::Impact> Measure(v1::Impact impact, const v1::Comparison& comparison) const;

 private:
  ImpactSurvey(model::Snapshot now, model::Snapshot then)
      : now_(std::move(now)), then_(std::move(then)) {}

  model::Snapshot now_;
  model::Snapshot then_;
  std::vector<v1::Impact> impacts_;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_IMPACT_H_
