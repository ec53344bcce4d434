#include "server/model/rig_kinds.h"

#include "absl/strings/ascii.h"

namespace pegbar::model {
namespace {

using enum v1::RigNodeKind;

constexpr RigType kAny = RigType::kNone;
constexpr RigType kN = RigType::kNumber;
constexpr RigType kV = RigType::kVector;
constexpr RigType kR = RigType::kRotation;
constexpr RigType kT = RigType::kTransform;

constexpr int kManyTargets = 256;

constexpr MathSignature kSignatures[] = {
    {"add", RigMath::kAdd, kN, {kN, kN}},
    {"add", RigMath::kAdd, kV, {kV, kV}},
    {"subtract", RigMath::kSubtract, kN, {kN, kN}},
    {"subtract", RigMath::kSubtract, kV, {kV, kV}},
    {"multiply", RigMath::kMultiply, kN, {kN, kN}},
    {"multiply", RigMath::kMultiply, kV, {kV, kN}},
    {"multiply", RigMath::kMultiply, kV, {kN, kV}},
    {"multiply", RigMath::kMultiply, kV, {kV, kV}},
    {"multiply", RigMath::kRotateVector, kV, {kR, kV}},
    {"multiply", RigMath::kMultiplyRotations, kR, {kR, kR}},
    {"multiply", RigMath::kTransformPoint, kV, {kT, kV}},
    {"multiply", RigMath::kMultiplyRotations, kR, {kT, kR}},
    {"multiply", RigMath::kMultiplyTransforms, kT, {kT, kT}},
    {"divide", RigMath::kDivide, kN, {kN, kN}},
    {"divide", RigMath::kDivide, kV, {kV, kN}},
    {"divide", RigMath::kDivide, kV, {kV, kV}},
    {"minimum", RigMath::kMinimum, kN, {kN, kN}},
    {"minimum", RigMath::kMinimum, kV, {kV, kV}},
    {"maximum", RigMath::kMaximum, kN, {kN, kN}},
    {"maximum", RigMath::kMaximum, kV, {kV, kV}},
    {"clamp", RigMath::kClamp, kN, {kN, kN, kN}},
    {"clamp", RigMath::kClamp, kV, {kV, kV, kV}},
    {"absolute", RigMath::kAbsolute, kN, {kN}},
    {"absolute", RigMath::kAbsolute, kV, {kV}},
    {"power", RigMath::kPower, kN, {kN, kN}},
    {"sine", RigMath::kSine, kN, {kN}},
    {"cosine", RigMath::kCosine, kN, {kN}},
    {"arctangent", RigMath::kArctangent, kN, {kN, kN}},
    {"less", RigMath::kLess, kN, {kN, kN}},
    {"greater", RigMath::kGreater, kN, {kN, kN}},
    {"mix", RigMath::kMix, kN, {kN, kN, kN}},
    {"mix", RigMath::kMix, kV, {kV, kV, kN}},
    {"mix", RigMath::kMixRotations, kR, {kR, kR, kN}},
    {"mix", RigMath::kMixTransforms, kT, {kT, kT, kN}},
    {"length", RigMath::kLength, kN, {kV}},
    {"distance", RigMath::kDistance, kN, {kV, kV}},
    {"dot", RigMath::kDot, kN, {kV, kV}},
    {"cross", RigMath::kCross, kV, {kV, kV}},
    {"normalize", RigMath::kNormalize, kV, {kV}},
    {"angle", RigMath::kAngle, kN, {kV, kV}},
    {"x", RigMath::kX, kN, {kV}},
    {"y", RigMath::kY, kN, {kV}},
    {"z", RigMath::kZ, kN, {kV}},
    {"vector", RigMath::kVector, kV, {kN, kN, kN}},
    {"location", RigMath::kLocation, kV, {kT}},
    {"rotation", RigMath::kRotation, kR, {kT}},
    {"scale", RigMath::kScale, kV, {kT}},
    {"transform", RigMath::kTransform, kT, {kV, kR, kV}},
    {"turn", RigMath::kTurn, kR, {kV, kN}},
    {"twist", RigMath::kTwist, kN, {kR, kV}},
    {"from_euler", RigMath::kFromEuler, kR, {kV}},
    {"to_euler", RigMath::kToEuler, kV, {kR}},
    {"invert", RigMath::kInvertRotation, kR, {kR}},
    {"invert", RigMath::kInvertTransform, kT, {kT}},
    {"relative", RigMath::kRelativePoint, kV, {kV, kT}},
    {"relative", RigMath::kRelativeRotation, kR, {kR, kR}},
    {"relative", RigMath::kRelativeTransform, kT, {kT, kT}},
    {"pole", RigMath::kPole, kV, {kV, kV, kV}},
    {"pole", RigMath::kPole, kV, {kV, kV, kV, kV}},
};

RigRule Posing(int least_targets, int most_targets, std::vector<RigSocket> inputs) {
  inputs.push_back({"weight", kN});
  return {std::move(inputs), least_targets, most_targets, false, false, false, true};
}

RigRule Holding(RigRule rule) {
  rule.holds_nodes = true;
  return rule;
}

RigRule GoalRule(std::string_view mode) {
  if (mode == "position") return Posing(1, 1, {{"target", kV, true}, {"space", kT}});
  if (mode == "rotation") return Posing(1, 1, {{"rotation", kR, true}, {"space", kT}});
  if (mode == "together") return Posing(2, 2, {{"offset", kV}});
  return Posing(2, 2, {{"distance", kN, true}});
}

}  // namespace

RigType RigTypeOf(int count) {
  constexpr int kInTransform = 10;
  if (count == 1) return kN;
  if (count == 3) return kV;
  if (count == 4) return kR;
  return count == kInTransform ? kT : RigType::kNone;
}

std::string_view Describe(RigType type) {
  constexpr std::array<std::string_view, 5> kNames = {"nothing", "a number", "a vector",
                                                      "a rotation", "a transform"};
  return kNames[static_cast<size_t>(type)];
}

bool Serves(RigType given, RigType wanted) {
  return given == wanted || (given == kT && (wanted == kV || wanted == kR));
}

std::string KindName(v1::RigNodeKind kind) {
  constexpr std::string_view kPrefix = "RIG_NODE_KIND_";
  return absl::AsciiStrToLower(v1::RigNodeKind_Name(kind).substr(kPrefix.size()));
}

std::span<const MathSignature> MathSignatures() { return kSignatures; }

std::vector<std::string_view> ModesOf(v1::RigNodeKind kind) {
  switch (kind) {
    case RIG_NODE_KIND_READ_TRANSFORM:
      return {"world", "local", "rest"};
    case RIG_NODE_KIND_WRITE_TRANSFORM:
      return {"world", "local"};
    case RIG_NODE_KIND_READ_PROPERTY:
      return {"number", "vector", "rotation"};
    case RIG_NODE_KIND_OFFSET:
      return {"local", "world"};
    case RIG_NODE_KIND_COPY:
      return {"transform",       "location",       "rotation",       "scale",
              "local_transform", "local_location", "local_rotation", "local_scale"};
    case RIG_NODE_KIND_LIMIT:
      return {"rotation", "location", "scale", "cone"};
    case RIG_NODE_KIND_SPACE_SWITCH:
      return {"to_world", "from_world"};
    case RIG_NODE_KIND_CONDITIONAL:
      return {"if", "unless"};
    case RIG_NODE_KIND_LOOP:
      return {"along", "index", "share"};
    case RIG_NODE_KIND_GOAL:
      return {"position", "rotation", "together", "distance"};
    case RIG_NODE_KIND_MATH: {
      std::vector<std::string_view> modes;
      for (const MathSignature& each : kSignatures) {
        if (modes.empty() || modes.back() != each.mode) modes.push_back(each.mode);
      }
      return modes;
    }
    default:
      return {};
  }
}

RigRule RuleOf(v1::RigNodeKind kind, std::string_view mode) {
  const RigSocket target{"target", kV, true};
  const RigSocket rotation{"rotation", kR};
  const RigSocket space{"space", kT};
  switch (kind) {
    case RIG_NODE_KIND_READ_TRANSFORM:
      return {.least_targets = 1, .most_targets = 1};
    case RIG_NODE_KIND_WRITE_TRANSFORM:
      return Posing(1, kManyTargets,
                    {{"transform", kT}, {"location", kV}, rotation, {"scale", kV}});
    case RIG_NODE_KIND_READ_PROPERTY:
      return {.most_targets = 1, .has_path = true};
    case RIG_NODE_KIND_WRITE_PROPERTY:
      return {.inputs = {{"value", kAny, true}, {"weight", kN}},
              .most_targets = 1,
              .has_path = true,
              .changes = true};
    case RIG_NODE_KIND_MATH:
      return {{{"a", kAny, true}, {"b", kAny}, {"c", kAny}, {"d", kAny}}};
    case RIG_NODE_KIND_OFFSET:
      return Posing(1, kManyTargets, {{"location", kV}, rotation, {"scale", kV}});
    case RIG_NODE_KIND_COPY:
      return Posing(2, 2, {});
    case RIG_NODE_KIND_AIM:
      return Posing(1, kManyTargets, {target, {"axis", kV}, {"up", kV}, {"up_axis", kV}, space});
    case RIG_NODE_KIND_LIMIT:
      if (mode == "cone")
        return Posing(1, kManyTargets, {{"axis", kV}, {"swing", kN}, {"twist", kN}});
      return Posing(1, kManyTargets, {{"minimum", kV, true}, {"maximum", kV, true}});
    case RIG_NODE_KIND_PARENT:
      return Posing(1, 1, {{"parent", kT, true}, {"offset", kT}});
    case RIG_NODE_KIND_SPACE_SWITCH:
      return {.inputs = {{"value", kAny, true}, {"index", kN, true}}, .has_cases = true};
    case RIG_NODE_KIND_TWO_BONE_IK:
      return Posing(3, 3, {target, {"pole", kV}, rotation, {"hinge", kV}, space});
    case RIG_NODE_KIND_CHAIN_IK:
      return Holding(Posing(2, 2, {target, rotation, space}));
    case RIG_NODE_KIND_CONDITIONAL:
      return Holding({{{"condition", kN}, {"then", kAny}, {"else", kAny}}});
    case RIG_NODE_KIND_SWITCH:
      return Holding({.inputs = {{"index", kN, true}}, .has_cases = true});
    case RIG_NODE_KIND_LOOP:
      return Holding({.least_targets = 2, .most_targets = 2});
    case RIG_NODE_KIND_SOLVE:
      return Holding(Posing(1, kManyTargets, {}));
    default:
      return GoalRule(mode);
  }
}

}  // namespace pegbar::model
