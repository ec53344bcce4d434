#ifndef PEGBAR_SERVER_TOOLS_MOTION_JOINT_NAMES_H_
#define PEGBAR_SERVER_TOOLS_MOTION_JOINT_NAMES_H_

#include <string>
#include <string_view>
#include <vector>

// What the names of joints say, in the common naming schemes.

namespace pegbar::tools {

inline constexpr int kNoSide = -1;  // Left is 0, and right is 1.

// Those of a limb are in the order in which they hang.
enum class Bone {
  kUnknown,
  kHelper,  // A twist joint, a control or the end of a chain.
  kPelvis,
  kSpine,
  kNeck,
  kHead,
  kFinger,
  kCollar,
  kShoulder,  // The collar bone or the upper arm.
  kUpperArm,
  kArm,  // Any bone of one.
  kForearm,
  kHand,
  kHip,  // Half of the pelvis, or the thigh.
  kThigh,
  kLeg,  // Any bone of one.
  kShin,
  kFoot,
  kToe,
};

struct JointName {
  static JointName Of(std::string_view name);

  // In lower case, without the namespace and the side. A number is a word.
  std::vector<std::string> words;
  int side = kNoSide;
  Bone bone = Bone::kUnknown;
  int finger = -1;  // From the thumb, if a word tells which it is.

  // The same for the two joints of a pair.
  std::string Stem() const;
};

// The text with each word that is a side swapped, in its letter case: "blink_L" and "stepLeft".
std::string WithSidesSwapped(std::string_view text);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_JOINT_NAMES_H_
