#include "server/tools/physics/masses.h"

#include <algorithm>

#include "server/tools/motion/anatomy.h"
#include "server/tools/motion/settings.h"

namespace pegbar::tools {
namespace {

using solve::Segment;
using solve::Site;

// Shares of a man's mass, from de Leva (1996), "Adjustments to Zatsiorsky-Seluyanov's segment
// inertia parameters".
constexpr double kHead = 0.0694;
constexpr double kTrunk = 0.4346;  // NOLINT(modernize-use-std-numbers): it is no logarithm.
constexpr double kUpperArm = 0.0271;
constexpr double kForearm = 0.0162;
constexpr double kHand = 0.0061;
constexpr double kThigh = 0.1416;
constexpr double kShin = 0.0433;
constexpr double kFoot = 0.0137;

bool IsWhole(const Limbs& side) {
  return std::min({side.upper_arm, side.forearm, side.hand, side.thigh, side.shin, side.foot}) >= 0;
}

std::vector<Segment> AsInAnAdult(const Anatomy& anatomy, const solve::Hierarchy& hierarchy) {
  std::vector<Segment> segments;
  const auto add = [&](int from, int to, double share) {
    segments.push_back({{from}, {to}, share});
  };
  for (const Limbs& side : anatomy.sides) {
    add(side.thigh, side.upper_arm, kTrunk / 2);
    add(side.upper_arm, side.forearm, kUpperArm);
    add(side.forearm, side.hand, kForearm);
    add(side.hand, side.hand, kHand);
    add(side.thigh, side.shin, kThigh);
    add(side.shin, side.foot, kShin);
    add(side.foot, side.toe >= 0 ? side.toe : side.foot, kFoot);
  }
  if (const int head = anatomy.head; head >= 0) {
    segments.push_back({{head}, {head, hierarchy.TipOf(head)}, kHead});
  } else {
    add(anatomy.sides[0].upper_arm, anatomy.sides[1].upper_arm, kHead);
  }
  return segments;
}

// Joints above the carrier only place the body, and so have no mass.
std::vector<Segment> ByLength(const Motion& motion) {
  const solve::Hierarchy& hierarchy = motion.hierarchy();
  const std::vector<Eigen::Affine3d> world = hierarchy.World(motion.poses.front());
  const int carrier = CarrierOf(motion);
  std::vector<Segment> segments;
  const auto add = [&](const Site& from, const Site& to) {
    const double length = (to.In(world) - from.In(world)).norm();
    if (length > 0) segments.push_back({from, to, length});
  };
  std::vector<bool> has_children(hierarchy.size());
  const std::vector<int> joints = hierarchy.Subtree(carrier);
  for (const int joint : joints) {
    if (joint == carrier) continue;
    has_children[hierarchy.parents[joint]] = true;
    add({hierarchy.parents[joint]}, {joint});
  }
  for (const int joint : joints) {
    if (const auto& tip = hierarchy.tips[joint]; tip && !has_children[joint])
      add({joint}, {joint, *tip});
  }
  if (segments.empty()) segments.push_back({{carrier}, {carrier}, 1});
  return segments;
}

}  // namespace

Masses Masses::Of(const Motion& motion, double kilograms) {
  const Anatomy anatomy = Anatomy::Of(*motion.body);
  Masses masses{std::ranges::all_of(anatomy.sides, IsWhole)
                    ? AsInAnAdult(anatomy, motion.hierarchy())
                    : ByLength(motion)};
  const double scale = kilograms / masses.Total();
  for (Segment& segment : masses.segments) segment.mass *= scale;
  return masses;
}

absl::Status Masses::AddLoads(const google::protobuf::RepeatedPtrField<v1::Load>& loads,
                              const Body& body) {
  constexpr double kMaxLoad = 1e9;
  constexpr int kMaxLoads = 256;
  RETURN_IF_ERROR(CheckWithin(loads.size(), 0, kMaxLoads, "the count of loads"));
  for (const v1::Load& load : loads) {
    if (load.joint().empty()) return model::InvalidValue("name the joint that carries each load");
    ASSIGN_OR_RETURN(const int joint, body.Find(load.joint()));
    RETURN_IF_ERROR(
        CheckWithin(load.mass(), 0, kMaxLoad, model::Text("the load at ", body.Describe(joint))));
    segments.push_back({{joint}, {joint}, load.mass()});
  }
  return absl::OkStatus();
}

double Masses::Total() const {
  double total = 0;
  for (const Segment& segment : segments) total += segment.mass;
  return total;
}

Eigen::Vector3d Masses::CenterOf(const solve::Hierarchy& hierarchy, const solve::Pose& pose) const {
  const std::vector<Eigen::Affine3d> world = hierarchy.World(pose);
  Eigen::Vector3d sum = Eigen::Vector3d::Zero();
  for (const Segment& segment : segments)
    sum += segment.mass / 2 * (segment.from.In(world) + segment.to.In(world));
  return sum / Total();
}

}  // namespace pegbar::tools
