#ifndef PEGBAR_SERVER_TOOLS_MOTION_ANATOMY_H_
#define PEGBAR_SERVER_TOOLS_MOTION_ANATOMY_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "server/tools/motion/motion.h"

// Which joints are which parts of a body, from Skeleton.body_parts, their names and how they hang.

namespace pegbar::tools {

// Each is a joint of the Body, or -1.
struct Limbs {
  int shoulder = -1;  // The collar bone.
  int upper_arm = -1;
  int forearm = -1;
  int hand = -1;
  int thigh = -1;
  int shin = -1;
  int foot = -1;
  int toe = -1;
};

struct Anatomy {
  static Anatomy Of(const Body& body);

  int hips = -1;
  std::vector<int> spine;  // From above the hips up to the joint from which the arms hang.
  std::vector<int> neck;
  int head = -1;
  std::array<Limbs, 2> sides;  // Left, then right.
  // For each joint: as in Skeleton.body_parts, or empty.
  std::vector<std::string> parts;
};

// The joint that carries the body over the floor: the hips, or else the one beneath the root from
// which most hangs and whose location moves, or else the first root. 0 without a skeleton.
int CarrierOf(const Motion& motion);

// Its height when it stands, in units, whatever it is doing.
double HeightOf(const Motion& motion);

// The skeleton's unit, or if that is unknown the one that makes it 1.75 m tall. 1 without one.
double MetersPerUnitOf(const Motion& motion);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_ANATOMY_H_
