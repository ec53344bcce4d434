#ifndef PEGBAR_SERVER_TOOLS_MOTION_SEAM_H_
#define PEGBAR_SERVER_TOOLS_MOTION_SEAM_H_

#include "server/tools/motion/motion.h"

namespace pegbar::tools {

// What is seen when a motion's first sample takes the place of its last, as in a loop. Lengths are
// in units and the largest over the joints. A joint counts with a point on each of its axes, so
// that turning on the spot shows too.
struct Seam {
  struct Measure {
    double size = 0;
    double own = 0;  // The like within the motion.
    int joint = 0;   // Where `size` is.
  };

  // How far the end is from the start. `own` is the longest step from one frame to the next.
  Measure position;
  // By how much the step out of the start differs from that into the end, in units a frame. `own`
  // is the most by which two steps in a row differ.
  Measure speed;

  // From 0 to 1, which is a seam no rougher than the motion's own steps. A half is twice as rough.
  double Quality() const;
};

// Travel over the floor is taken out of the position: that of `carrier`, such as CarrierOf gives,
// in floor position and heading. With -1 none is. All zeros for fewer than two samples.
Seam SeamOf(const Motion& motion, int carrier);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_SEAM_H_
