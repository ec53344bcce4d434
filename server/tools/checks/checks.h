#ifndef PEGBAR_SERVER_TOOLS_CHECKS_CHECKS_H_
#define PEGBAR_SERVER_TOOLS_CHECKS_CHECKS_H_

#include <string>
#include <vector>

#include "pegbar/v1/tool_service.pb.h"
#include "server/tools/clean/series.h"
#include "server/tools/motion/contacts.h"
#include "server/tools/motion/source.h"

// The checks of CheckMotion. Each adds what it finds to `faults`.

namespace pegbar::tools {

using Faults = std::vector<v1::Fault>;

// One slot's motion, with its rig.
struct Inspection {
  const MotionSource& source;
  const model::Record& slot;
  const Motion& motion;
  double leniency;
  // What a centimetre is to a person: in units, for a figure of this size, times the leniency.
  double centimeter;
  // For each joint, what RemoveSpikes would mend. Empty unless flips or spikes are checked.
  std::vector<std::vector<JointSpike>> spikes;

  // The selector takes in something of it.
  bool Covers(int joint) const;
  // On samples. The description is what follows the joint's name.
  v1::Fault FaultAt(v1::FaultKind kind, int joint, int first, int worst, int last, double size,
                    const std::string& unit, const std::string& description) const;
};

// Of the faults that take in the same frames, adds the largest, which tells of the others.
void AddLargest(Faults found, Faults& faults);

absl::Status CheckFlips(const Inspection& inspection, Faults& faults);
void CheckSpikes(const Inspection& inspection, Faults& faults);
void CheckLoopSeam(const Inspection& inspection, Faults& faults);
void CheckFootSlide(const Inspection& inspection, const Contacts& contacts, Faults& faults);
absl::Status CheckFloor(const Inspection& inspection, double floor, Faults& faults);
// Of all the source's slots.
absl::Status CheckBinding(const MotionSource& source, Faults& faults);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_CHECKS_CHECKS_H_
