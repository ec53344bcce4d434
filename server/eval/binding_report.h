#ifndef PEGBAR_SERVER_EVAL_BINDING_REPORT_H_
#define PEGBAR_SERVER_EVAL_BINDING_REPORT_H_

#include "server/eval/cast.h"

namespace pegbar::eval {

// OK unless a channel of that name moves nothing. The message goes on from the channel's path.
absl::Status WhyIdle(const Name& name, const Skeleton& posed);

struct BindingOutcome {
  v1::BindingReport report;
  absl::Status ambiguity;                  // The first joint that could be any of several.
  std::vector<std::string> idle_mappings;  // Source paths at which there is nothing.

  size_t Bytes() const { return report.SpaceUsedLong(); }
};

// Of a data-block with an assignment, or else of an Animation's own slots.
absl::StatusOr<BindingOutcome> ReportBinding(const model::Referent& stored);

// Of one of an Animation's strips that instances another.
absl::StatusOr<std::shared_ptr<const BindingOutcome>> ReportBinding(
    const model::Referent& animation, const v1::AnimationStrip& strip);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_BINDING_REPORT_H_
