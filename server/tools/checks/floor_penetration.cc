#include <algorithm>

#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/tools/checks/checks.h"
#include "server/tools/motion/anatomy.h"

namespace pegbar::tools {
namespace {

// In centimetres. A fault lasts for as long as anything is half as deep.
constexpr double kSeen = 3;

struct Deepest {
  double depth = 0;
  int joint = 0;
  int sample = 0;
};

Deepest DeepestAt(const Motion& motion, std::span<const int> joints, double floor, int sample) {
  const std::vector<Eigen::Affine3d> world = motion.hierarchy().World(motion.poses[sample]);
  Deepest deepest;
  for (const int joint : joints) {
    const Eigen::Vector3d tip = motion.hierarchy().tips[joint].value_or(Eigen::Vector3d::Zero());
    const double depth = floor - std::min(world[joint].translation().dot(motion.body->up),
                                          (world[joint] * tip).dot(motion.body->up));
    if (depth > deepest.depth) deepest = {depth, joint, sample};
  }
  return deepest;
}

}  // namespace

absl::Status CheckFloor(const Inspection& inspection, double floor, Faults& faults) {
  const Motion& motion = inspection.motion;
  // Not a root that only marks the place, nor the controls beside the body.
  std::vector<int> joints = motion.hierarchy().Subtree(CarrierOf(motion));
  std::erase_if(joints, [&](int joint) { return !inspection.Covers(joint); });
  const double seen = kSeen * inspection.centimeter;
  Deepest worst;
  int first = 0;
  for (int i = 0; i <= motion.size(); ++i) {
    RETURN_IF_ERROR(model::ReportProgress("checking the floor", i, motion.size()));
    const Deepest now = i < motion.size() ? DeepestAt(motion, joints, floor, i) : Deepest();
    if (now.depth > worst.depth) worst = now;
    if (now.depth > seen / 2) continue;
    if (worst.depth > seen) {
      faults.push_back(inspection.FaultAt(
          v1::FAULT_KIND_FLOOR_PENETRATION, worst.joint, first, worst.sample, i - 1, worst.depth,
          "units", "goes through the floor; raise it, or give the floor's height."));
    }
    worst = {};
    first = i + 1;
  }
  return absl::OkStatus();
}

}  // namespace pegbar::tools
