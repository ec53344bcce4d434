#ifndef PEGBAR_SERVER_TOOLS_CLIPS_TRANSFER_H_
#define PEGBAR_SERVER_TOOLS_CLIPS_TRANSFER_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/tools/clips/joint_pairs.h"

// The geometry of retargeting. The target is first posed as the source stands, and from there each
// joint turns in the world as its source does.

namespace pegbar::tools {

struct TransferOptions {
  // How each figure stands, if not at rest.
  std::optional<solve::Pose> source_pose;
  std::optional<solve::Pose> target_pose;
  std::optional<double> travel_scale;
};

struct Transferred {
  Motion motion;  // Without properties.
  double travel_scale = 1;
  // The largest angle between a bone of a limb and its source, where there are any.
  std::optional<v1::Measurement> limb_direction;
  std::vector<std::string> warnings;
};

// What the source's selector leaves out stays as it stands.
absl::StatusOr<Transferred> Transfer(Motion source, std::shared_ptr<const Body> target,
                                     const JointPairs& pairs, const TransferOptions& options);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_CLIPS_TRANSFER_H_
