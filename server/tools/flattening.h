#ifndef PEGBAR_SERVER_TOOLS_FLATTENING_H_
#define PEGBAR_SERVER_TOOLS_FLATTENING_H_

#include <optional>
#include <string>
#include <vector>

#include "pegbar/v1/tool.pb.h"
#include "server/model/selection.h"
#include "server/tools/plan.h"
#include "server/tools/property_reader.h"

namespace pegbar::tools {

// How some of an Animation's layers become one layer of plain keys.
struct Flattening {
  model::BlockPtr animation;
  v1::View channels_of;                 // Its channels are those that play in this view,
  v1::View values_of;                   // and its values those of this one.
  model::ChannelMatcher chosen;         // Narrows the channels down.
  std::vector<model::RecordPtr> slots;  // Empty means all.
  bool from_identity = false;
  // The old result must hold outside the range too.
  bool everywhere = false;

  // What makes the layer, and where its keys then go. The last edit is its CreateLayer.
  edit::Edits preparation;
  std::string destination;  // The address of the Animation.
  bool limit_strip = false;
  // For a clip: the frame on which the range is to begin. Each channel then has a key on both ends.
  std::optional<double> start;

  double NewFrame(double frame, const v1::FrameRange& range) const {
    return start ? model::Snap(frame - range.start() + *start) : frame;
  }
};

// The plan's result has the deviation.
absl::StatusOr<Plan> Flatten(const model::Snapshot& snapshot, const Flattening& flattening,
                             const v1::Sampling& sampling);

// Warns of a data-block that plays the Animation from another rest than its slot has.
absl::Status WarnOfOtherPlayers(edit::Transaction& transaction, const model::DataBlock& animation);

// That of the sampling, or else the Animation's key range.
absl::StatusOr<v1::FrameRange> RangeOf(const model::Snapshot& snapshot,
                                       const model::DataBlock& animation,
                                       const v1::Sampling& sampling);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_FLATTENING_H_
