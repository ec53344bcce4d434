#ifndef PEGBAR_SERVER_TOOLS_EVENTS_H_
#define PEGBAR_SERVER_TOOLS_EVENTS_H_

#include <vector>

#include "pegbar/v1/edit.pb.h"
#include "pegbar/v1/timeline_service.pb.h"
#include "server/model/lookup.h"

namespace pegbar::tools {

struct Occurrence {
  double frame;
  model::RecordPtr event;
  model::BlockPtr animation;
  model::RecordPtr strip;  // The outermost, or null.

  v1::Occurrence ToMessage() const;
  // Makes it an event of its own in the Animation at that address.
  v1::Edit CreateIn(const std::string& address) const;
};

// From `start` up to but not including `end`, in frame order.
absl::StatusOr<std::vector<Occurrence>> FindEvents(const model::Referent& animation, double start,
                                                   double end);
// Likewise with the range's end.
absl::StatusOr<std::vector<Occurrence>> FindEventsWithin(const model::Referent& animation,
                                                         const v1::FrameRange& range);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_EVENTS_H_
