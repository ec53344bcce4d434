#ifndef PEGBAR_SERVER_TOOLS_TIME_MARKERS_H_
#define PEGBAR_SERVER_TOOLS_TIME_MARKERS_H_

#include "absl/functional/function_ref.h"
#include "server/tools/motion/destination.h"

namespace pegbar::tools {

// Takes events and named ranges along when motion moves in time. A new Animation, opened without
// events, gets those of the range. When overwriting, they move if all channels do, and otherwise
// stay, with a warning.
absl::Status MoveMarkers(absl::FunctionRef<double(double)> new_frame, Destination& destination);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_TIME_MARKERS_H_
