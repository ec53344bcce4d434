#ifndef PEGBAR_SERVER_EVAL_PROGRAM_H_
#define PEGBAR_SERVER_EVAL_PROGRAM_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/pose.pb.h"
#include "server/eval/figure.h"
#include "server/eval/ingredients.h"
#include "server/eval/stack.h"
#include "server/eval/steps.h"
#include "server/model/snapshot.h"

namespace pegbar::eval {

struct Rigging;

// One target of the output.
struct Pick {
  int offset;  // In a pose of the output.
  // The figure's target, or for property values the property.
  int target = 0;
  const Property* property = nullptr;
};

// All that is done for one slot or data-block.
struct Performer {
  model::Id id;  // Of the data-block or slot.
  std::string label;
  std::string prefix;  // Of the names of its joints and paths.
  bool spatial = true;
  bool shown = true;
  std::shared_ptr<const Score> score;  // Null if it plays nothing.
  model::RateChange to_animation;
  std::shared_ptr<const Figure> shared_figure;  // Other performers may share it.
  const Figure& figure = *shared_figure;
  Steps steps;
  std::vector<Pick> picks;
  // The picks are all the targets in their order, so matrices need no copying.
  bool picks_all = false;

  // An earlier performer that it hangs from, and which of its targets, or -1 for its own transform.
  int parent = -1;
  int parent_target = -1;
  std::vector<int> children;   // Those whose matrices are needed.
  std::vector<int> holds;      // As in Member.
  double meters_per_unit = 0;  // Of its skeleton, if that is known.

  // From the query's frames to those of its Animation, and back.
  double OwnFrame(double frame) const {
    return to_animation.none() ? frame : model::Snap(to_animation.Forward(frame));
  }
  double QueryFrame(double own) const {
    return to_animation.none() ? own : model::Snap(to_animation.Back(own));
  }
};

// Some performers in a row that need no others, and the numbers of a pose that are theirs.
struct Troupe {
  int first_performer = 0;
  int end_performer = 0;
  int first_number = 0;
  int end_number = 0;
};

// A query compiled against the data-blocks that it reads. Immutable, and shared between callers.
struct Program {
  std::vector<Performer> performers;
  std::vector<Troupe> troupes;  // All the performers, in order. A crowd makes many.
  Stack stack;
  v1::PoseLayout layout;
  // The subject first, then everything else whose change may change a pose.
  std::vector<model::Id> dependencies;
  model::Digest digest;       // Programs with the same give the same poses.
  bool has_discrete = false;  // Among the properties of all its performers.
  Ingredients ingredients;
  NameTable names;
  std::shared_ptr<const Rigging> rigging;  // Null unless rigs pose something.

  // That of all its skeletons that know theirs, or 0 if they disagree.
  double MetersPerUnit() const;
  size_t Bytes() const;
};
using ProgramPtr = std::shared_ptr<const Program>;

// What tools may ask beyond a query.
struct CompileOptions {
  // Properties to give values for, even if nothing animates them.
  std::vector<model::Path> also;
  // Layers start from 0, scale 1 and no rotation, and not from rest.
  bool from_identity = false;
  // The view may mute layers that are not there.
  bool lenient_view = false;
  // The pose is what the layers give. Rigs still give their controls' rest values.
  bool without_rigs = false;
};

inline bool IsNarrowed(const v1::PoseQuery& query) {
  return !query.targets().empty() || !query.subtrees().empty();
}

// The same query, for all targets in that format.
v1::PoseQuery Widened(v1::PoseQuery query, v1::PoseFormat format);

// From the snapshot's cache, unless the contents are new. If only keys have changed since the query
// was last compiled, it builds on that.
absl::StatusOr<std::shared_ptr<const Program>> Compile(const model::Snapshot& snapshot,
                                                       const v1::PoseQuery& query,
                                                       const CompileOptions& options = {});

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_PROGRAM_H_
