#ifndef PEGBAR_SERVER_TOOLS_CLIPS_LOOP_SEARCH_H_
#define PEGBAR_SERVER_TOOLS_CLIPS_LOOP_SEARCH_H_

#include "absl/status/statusor.h"
#include "pegbar/v1/time.pb.h"
#include "server/tools/motion/motion.h"

namespace pegbar::tools {

// The two frames, at least `min_length` apart, on which the carrier and all that hang from it are
// most alike in pose and speed, wherever they stand. That is measured against how far they get from
// the first in between, as standing still would otherwise win.
absl::StatusOr<v1::FrameRange> FindLoop(const Motion& motion, int carrier, double min_length);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_CLIPS_LOOP_SEARCH_H_
