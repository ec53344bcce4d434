#ifndef PEGBAR_SERVER_TOOLS_POSE_DRAFT_H_
#define PEGBAR_SERVER_TOOLS_POSE_DRAFT_H_

#include <map>
#include <string>
#include <vector>

#include "pegbar/v1/tool.pb.h"
#include "server/tools/property_reader.h"

// What an Animation is to show once a pose is applied: itself, with a temporary layer on top whose
// strip plays the pose.

namespace pegbar::tools {

struct PoseDraft {
  v1::PoseQuery query;  // Of the slot that is posed.
  PropertyReader wanted;
  // The properties to key, each with its components. A rotation has them all, and the path of its
  // transform's rotation mode.
  std::map<std::string, std::vector<int>> keyed;
  std::vector<double> frames;
  v1::BindingReport binding;
  std::vector<std::string> warnings;
};

// `pose` is what the edit's reference means.
absl::StatusOr<PoseDraft> DraftPose(const model::Snapshot& snapshot, const v1::ApplyPose& edit,
                                    const model::Referent& pose);

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_POSE_DRAFT_H_
