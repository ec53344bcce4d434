#include <algorithm>

#include "server/tools/checks/checks.h"
#include "server/tools/motion/anatomy.h"
#include "server/tools/motion/seam.h"

namespace pegbar::tools {
namespace {

// Times the like within the motion.
constexpr double kGap = 0.25;
constexpr double kJolt = 1.5;
// In centimetres.
constexpr double kSeen = 0.2;

}  // namespace

void CheckLoopSeam(const Inspection& inspection, Faults& faults) {
  const Motion& motion = inspection.motion;
  const Seam seam =
      SeamOf(motion, motion.body->size() > 1 || motion.loops ? CarrierOf(motion) : -1);
  const int last = motion.size() - 1;
  const auto add = [&](const Seam::Measure& measure, double share, const char* unit,
                       const char* what) {
    const double most =
        std::max(share * inspection.leniency * measure.own, kSeen * inspection.centimeter);
    if (measure.size <= most) return false;
    faults.push_back(inspection.FaultAt(v1::FAULT_KIND_LOOP_SEAM, measure.joint, last, last, last,
                                        measure.size, unit, what));
    return true;
  };
  if (!add(seam.position, kGap, "units", "does not end where it begins; make a loop."))
    add(seam.speed, kJolt, "units a frame", "changes speed at the seam; make a loop.");
}

}  // namespace pegbar::tools
