#ifndef PEGBAR_SERVER_EVAL_GHOST_FRAMES_H_
#define PEGBAR_SERVER_EVAL_GHOST_FRAMES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/ghost_settings.pb.h"
#include "server/eval/key_times.h"

namespace pegbar::eval {

struct GhostFrames {
  std::vector<double> frames;  // Ascending.
  bool gave_up = false;        // As in NearestKeys.
};

// The series has been checked. `filter` says whose keys count, and gets its types from the series.
absl::StatusOr<GhostFrames> FindGhostFrames(const model::Snapshot& snapshot, const Program& program,
                                            const v1::GhostSeries& series, double playhead,
                                            KeyFilter filter = {});

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_GHOST_FRAMES_H_
