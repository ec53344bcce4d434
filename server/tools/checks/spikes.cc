#include <algorithm>

#include "server/tools/checks/checks.h"

namespace pegbar::tools {
namespace {

using model::Role;

// In centimetres: how far a spike must move something, and the least that a joint is taken to
// carry.
constexpr double kSeen = 2;
constexpr double kLeastReach = 5;

// From a joint to the furthest point that hangs from it.
double ReachOf(const solve::Hierarchy& hierarchy, const solve::Pose& pose, int joint) {
  const std::vector<Eigen::Affine3d> world = hierarchy.World(pose);
  double reach = 0;
  for (const int each : hierarchy.Subtree(joint)) {
    const Eigen::Vector3d tip = hierarchy.tips[each].value_or(Eigen::Vector3d::Zero());
    reach = std::max(reach, (world[each] * tip - world[joint].translation()).norm());
  }
  return reach;
}

}  // namespace

void CheckSpikes(const Inspection& inspection, Faults& faults) {
  const Motion& motion = inspection.motion;
  const double least_reach = kLeastReach * inspection.centimeter / inspection.leniency;
  Faults found;
  for (int joint = 0; joint < motion.body->size(); ++joint) {
    for (const auto& [role, spike] : inspection.spikes[joint]) {
      const solve::Pose& pose = motion.poses[spike.worst];
      const double lever =
          role == Role::kLocation
              ? motion.hierarchy().SpaceOf(pose, joint).linear().colwise().norm().maxCoeff()
              : std::max(ReachOf(motion.hierarchy(), pose, joint), least_reach);
      if (spike.size * lever <= kSeen * inspection.centimeter) continue;
      const bool turns = role == Role::kQuaternion;
      const bool at_end = spike.first == 0 || spike.last == motion.size() - 1;
      found.push_back(inspection.FaultAt(v1::FAULT_KIND_SPIKE, joint, spike.first, spike.worst,
                                         spike.last, turns ? spike.size : spike.size * lever,
                                         turns ? "radians" : "units",
                                         at_end ? "stands apart from the motion on its end frame, "
                                                  "as a T-pose does; delete that frame."
                                                : "leaps away and back; remove spikes."));
      found.back().set_path(motion.body->PathOf(joint, turns ? motion.forms[joint].role : role));
    }
  }
  AddLargest(std::move(found), faults);
}

}  // namespace pegbar::tools
