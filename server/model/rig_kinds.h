#ifndef PEGBAR_SERVER_MODEL_RIG_KINDS_H_
#define PEGBAR_SERVER_MODEL_RIG_KINDS_H_

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pegbar/v1/rig.pb.h"

// What each kind of a rig's nodes takes.

namespace pegbar::model {

enum class RigType : uint8_t { kNone, kNumber, kVector, kRotation, kTransform };

// That of so many numbers, or kNone.
RigType RigTypeOf(int count);
// For messages: "a vector".
std::string_view Describe(RigType type);
// A transform also serves as its location or rotation.
bool Serves(RigType given, RigType wanted);

struct RigSocket {
  std::string_view name;
  RigType type;  // kNone takes any.
  bool required = false;
};

struct RigRule {
  std::vector<RigSocket> inputs;
  int least_targets = 0;
  int most_targets = 0;
  bool has_cases = false;  // Inputs called "0", "1" and so on.
  bool has_path = false;
  bool holds_nodes = false;
  bool changes = false;  // A transform or a property.
};

// As people write it: "two_bone_ik".
std::string KindName(v1::RigNodeKind kind);
// The first is the default. Empty if it has none.
std::vector<std::string_view> ModesOf(v1::RigNodeKind kind);
// The mode is one of the kind's.
RigRule RuleOf(v1::RigNodeKind kind, std::string_view mode);

// "multiply", "mix" and others of the modes of a math node each stand for several of these.
enum class RigMath : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kMinimum,
  kMaximum,
  kClamp,
  kAbsolute,
  kPower,
  kSine,
  kCosine,
  kArctangent,
  kLess,
  kGreater,
  kMix,
  kLength,
  kDistance,
  kDot,
  kCross,
  kNormalize,
  kAngle,
  kX,
  kY,
  kZ,
  kVector,
  kLocation,
  kScale,
  kTwist,
  kToEuler,
  kPole,
  kRotateVector,
  kTransformPoint,
  kTransformDirection,
  kRelativePoint,
  // The rest give rotations and transforms.
  kRotation,
  kTurn,
  kFromEuler,
  kMultiplyRotations,
  kRelativeRotation,
  kInvertRotation,
  kMixRotations,
  kTransform,
  kMultiplyTransforms,
  kRelativeTransform,
  kInvertTransform,
  kMixTransforms,
};

inline constexpr std::array<std::string_view, 4> kMathInputs = {"a", "b", "c", "d"};

struct MathSignature {
  std::string_view mode;
  RigMath operation;
  RigType result;
  std::array<RigType, kMathInputs.size()> inputs;
};
std::span<const MathSignature> MathSignatures();

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_RIG_KINDS_H_
