#ifndef PEGBAR_SERVER_TOOLS_PHYSICS_MASSES_H_
#define PEGBAR_SERVER_TOOLS_PHYSICS_MASSES_H_

#include <vector>

#include "pegbar/v1/physics_tool.pb.h"
#include "server/solve/segment.h"
#include "server/tools/motion/motion.h"

namespace pegbar::tools {

// In kilograms.
inline constexpr double kAdultMass = 70;

// Where a figure's mass is.
struct Masses {
  // As in an adult if the body has two arms and two legs, and otherwise by the length of its bones.
  // Without bones, all is at the joint that carries it. `kilograms` is positive.
  static Masses Of(const Motion& motion, double kilograms = kAdultMass);

  std::vector<solve::Segment> segments;

  absl::Status AddLoads(const google::protobuf::RepeatedPtrField<v1::Load>& loads,
                        const Body& body);

  double Total() const;
  // The centre of mass, in the world.
  Eigen::Vector3d CenterOf(const solve::Hierarchy& hierarchy, const solve::Pose& pose) const;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_PHYSICS_MASSES_H_
