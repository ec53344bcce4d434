#ifndef PEGBAR_SERVER_TOOLS_EVENTS_H_
#define PEGBAR_SERVER_TOOLS_EVENTS_H_

#include <vector>

#include "pegbar/v1/timeline_service.pb.h"
#include "server/model/lookup.h"

namespace pegbar::tools {

struct Occurrence {
  double frame;
  model::RecordPtr event;
  model::BlockPtr animation;
  model::RecordPtr strip;  // The outermost, or null.

  v1::Occurrence ToMessage() const;
};

// From `start` up to but not including `end`, in frame order.
absl::StatusOr<std::vector<Occurrence>> FindEvents(const model::Referent& animation, double start,
                                                   double end);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_EVENTS_H_
