#ifndef PEGBAR_SERVER_TOOLS_MOTION_FEATURES_H_
#define PEGBAR_SERVER_TOOLS_MOTION_FEATURES_H_

#include <Eigen/Core>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/search_service.pb.h"
#include "server/model/snapshot.h"

// What a search by motion compares. Of an Animation with several slots, that is the first with a
// skeleton. All is cached by the Animation's contents.

namespace pegbar::tools {

// As in MotionResult.
struct MotionFeatures {
  double speed = 0;
  double turning = 0;
  double loop_quality = 0;

  size_t Bytes() const { return sizeof(*this); }
};

absl::StatusOr<MotionFeatures> FeaturesOf(const model::Snapshot& snapshot,
                                          const model::BlockPtr& animation);

// A pose to look for.
class WantedPose {
 public:
  struct Match {
    double frame;
    double distance;
  };

  // `subtrees` are as in SearchMotionRequest.
  static absl::StatusOr<WantedPose> Of(
      const model::Snapshot& snapshot, const v1::ReferencePose& pose,
      const google::protobuf::RepeatedPtrField<std::string>& subtrees);

  // The id of its Skeleton.
  const model::Id& skeleton() const { return skeleton_; }

  absl::StatusOr<Match> NearestIn(const model::Snapshot& snapshot,
                                  const model::BlockPtr& animation) const;

 private:
  model::Id skeleton_;
  std::vector<std::string> joints_;  // Without namespaces.
  std::vector<Eigen::Vector3f> positions_;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_MOTION_FEATURES_H_
