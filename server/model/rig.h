#ifndef PEGBAR_SERVER_MODEL_RIG_H_
#define PEGBAR_SERVER_MODEL_RIG_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "pegbar/v1/data_block.pb.h"
#include "server/model/rig_kinds.h"

namespace pegbar::model {

// Where an ID chooser says which rig is active.
inline constexpr std::string_view kRigPath = "rig";
// Before a loop's name, as a joint's name: the joint that the loop is at.
inline constexpr char kLoopMark = '$';

inline constexpr int kMaxRigNodes = 4'096;
inline constexpr int kMaxRigControls = 4'096;
inline constexpr int kMaxRigNesting = 16;
inline constexpr int kMaxRigGoals = 16;  // In one solve.

// Of an Object, Collection or Scene. Empty for any other.
const v1::Reference& RigOf(const v1::DataBlock& block);
// Null unless it is set.
v1::Reference* MutableRigOf(v1::DataBlock& block);

// Whether a data-block of that type may have a rig.
bool TakesRig(v1::DataBlockType type);

// Of a Rig data-block, with all that it takes from one that it overrides.
absl::Status CheckRig(const v1::DataBlock& block);

// A rig that has been checked, and put in order. It points into the message.
struct RigGraph {
  struct Node {
    const v1::RigNode* settings;
    int holder;  // -1 at the top.
    std::string_view mode;
    RigType type = RigType::kNone;  // Of its value. Only the nodes within a loop see the loop's.
    RigMath operation = RigMath::kAdd;
    int cases = 0;            // How many inputs it has that are called by numbers.
    std::vector<int> body;    // The nodes within it, in the order in which they run.
    bool changes = false;     // It or one within it changes a transform or a property.
    bool value_used = false;  // On the way to such a change.
  };

  // The error names the node or control at fault.
  static absl::StatusOr<RigGraph> Read(const v1::Rig& rig);

  RigType TypeOf(const v1::RigInput& input) const;
  // The nodes at the top that an input's value comes from, in the order in which they run.
  std::vector<int> SourcesOf(const v1::RigInput& input) const;

  const v1::Rig* rig = nullptr;
  std::vector<Node> nodes;
  std::vector<int> top;  // As a node's body.
  absl::flat_hash_map<std::string_view, int> node_by_name;
  absl::flat_hash_map<std::string_view, const v1::RigControl*> control_by_name;
  bool names_objects = false;  // In any target.
};

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_RIG_H_
