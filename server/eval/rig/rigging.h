#ifndef PEGBAR_SERVER_EVAL_RIG_RIGGING_H_
#define PEGBAR_SERVER_EVAL_RIG_RIGGING_H_

#include <array>
#include <limits>
#include <string>
#include <vector>

#include "server/eval/figure.h"
#include "server/eval/rig/value.h"

// The playable form of a program's rigs: one list of operations, with loops unrolled and names
// bound. They work on the poses of several performers, which lie one after another.

namespace pegbar::eval {

// A register, or if negative the complement of a constant's position.
using Operand = int;
inline constexpr Operand kAbsent = std::numeric_limits<Operand>::min();

// A transform that a rig names, or one that such a transform hangs from.
struct Bone {
  int performer;
  int joint;  // -1 for its own transform.
  int parent = -1;
  int first_child = -1;
  int next_sibling = -1;
  Operand offset = kAbsent;
  Place place = -1;  // Of its first number. An own transform that nothing moves has none.
};

struct RigOp {
  // Their inputs, in order.
  enum class Code : uint8_t {
    kNothing,
    kReadWorld,
    kReadLocal,
    kReadProperty,   // What it is where the pose cannot hold it.
    kWriteProperty,  // The value.
    kMath,
    kPick,        // An index into `count` operands of the list.
    kSkipUnless,  // An index among `cases`. Skips `count` operations unless that is `first`.
    kWriteWorld,  // These four: a location, a rotation and a scale.
    kWriteLocal,
    kOffsetWorld,
    kOffsetLocal,
    kAim,            // The target, the axis, up and the up axis.
    kLimitRotation,  // These three: the minimum, the maximum and the rest transform.
    kLimitLocation,
    kLimitScale,
    kLimitCone,  // The swing, the twist, the rest transform and the axis.
    kTwoBone,    // The target, the pole, the rotation and the hinge.
    kSolve,      // Turns `cases` joints. The next `count` operations are its goals and limits.
    kGoalPosition,
    kGoalRotation,
    kGoalTogether,
    kGoalDistance,
  };

  Code code = Code::kNothing;
  model::RigMath math = model::RigMath::kAdd;
  Operand out = kAbsent;
  std::array<Operand, 4> in = {kAbsent, kAbsent, kAbsent, kAbsent};
  Operand weight = kAbsent;
  std::array<int, 3> bones = {-1, -1, -1};
  int first = 0;  // In the list that it uses.
  int count = 0;
  int cases = 0;

  bool is_goal() const { return code >= Code::kGoalPosition; }
};

// Some numbers of a property.
struct RigField {
  int performer;
  model::Path path;
  int width;
  Place place = -1;  // None if it is keyed as something that cannot hold them.
  v1::ChannelKind kind = v1::CHANNEL_KIND_UNSPECIFIED;
};

// A joint that a solve turns.
struct SolvedJoint {
  int bone;
  uint32_t moves = 0;  // Two bits for each goal: whether it moves its first and second target.
  bool inner = false;  // Its parent is turned too.
};

struct OpRange {
  int begin = 0;
  int end = 0;
};

// One rig on one performer.
struct RigInstance {
  // Sets a control from the pose.
  struct Match {
    std::string path;
    OpRange ops;
  };

  int performer;
  model::Id rig;
  OpRange ops;
  std::vector<Match> matches;  // Each may need the values of those before it.
  std::vector<int> named;      // The performers that it reads or changes.
  std::vector<int> changed;
  Place chooser = -1;  // If it has one, it runs only where that holds `code`.
  float code = 0;
};

struct Rigging {
  std::vector<RigInstance> instances;  // In the order in which they run.
  std::vector<RigOp> ops;
  std::vector<RigValue> constants;
  std::vector<Bone> bones;  // Parents first.
  std::vector<RigField> fields;
  std::vector<Operand> picks;
  std::vector<SolvedJoint> solved;
  int registers = 0;
  int most_solved = 0;  // In one solve.

  // For each performer, or -1 if no rig that runs has to do with it.
  std::vector<int> first_rows;
  int rows = 0;

  size_t Bytes() const {
    return sizeof(RigOp) * ops.size() + sizeof(RigValue) * constants.size() +
           sizeof(Bone) * bones.size() + 192 * (fields.size() + instances.size()) +
           sizeof(SolvedJoint) * solved.size() + sizeof(int) * (picks.size() + first_rows.size());
  }
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_RIG_RIGGING_H_
