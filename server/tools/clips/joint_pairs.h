#ifndef PEGBAR_SERVER_TOOLS_CLIPS_JOINT_PAIRS_H_
#define PEGBAR_SERVER_TOOLS_CLIPS_JOINT_PAIRS_H_

#include <string>
#include <vector>

#include "pegbar/v1/tool_scope.pb.h"
#include "server/tools/motion/anatomy.h"

namespace pegbar::tools {

using GivenPairs = google::protobuf::RepeatedPtrField<v1::JointPair>;

// Which joints of two bodies go together. A joint is in at most one pair.
struct JointPairs {
  // First those that are given, and unless `only_given` then body parts and equal names.
  static absl::StatusOr<JointPairs> Of(const Body& source, const Body& target,
                                       const GivenPairs& given, bool only_given);

  Anatomy source;
  Anatomy target;
  // For each joint of the one body, that of the other, or -1.
  std::vector<int> target_of;
  std::vector<int> source_of;

  v1::JointMap ToMessage(const Body& source_body, const Body& target_body) const;
};

// The two joints of a pair in a request. The second is -1 if it is empty.
absl::StatusOr<std::pair<int, int>> FindPair(const Body& source, const Body& target,
                                             const v1::JointPair& pair);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_CLIPS_JOINT_PAIRS_H_
