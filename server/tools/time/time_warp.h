#ifndef PEGBAR_SERVER_TOOLS_TIME_TIME_WARP_H_
#define PEGBAR_SERVER_TOOLS_TIME_TIME_WARP_H_

#include <vector>

#include "server/model/key_run.h"

namespace pegbar::tools {

// Takes each frame to a new one, and keeps their order. Beyond its knots, frames move with the
// ends.
struct TimeWarp {
  struct Knot {
    double old_frame;
    double new_frame;
    // For a smooth warp, in old frames a new frame. At most three times the mean on either side.
    double speed = 1;
  };

  std::vector<Knot> knots;  // At least two, ascending on both sides.
  bool smooth = false;      // Cubic between the knots, and not straight.

  double OldFrame(double new_frame) const;
  double NewFrame(double old_frame) const;
  bool MovesEnds() const;

  // For a warp that is not smooth: moves keys with their handles, and first sets one wherever the
  // speed changes between two. `slerps` says that they are of a rotation channel.
  void MoveKeys(bool slerps, model::KeyRun& keys) const;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_TIME_TIME_WARP_H_
