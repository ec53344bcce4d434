#ifndef PEGBAR_SERVER_MODEL_BODY_PARTS_H_
#define PEGBAR_SERVER_MODEL_BODY_PARTS_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "pegbar/v1/data_block.pb.h"

// The keys of Skeleton.body_parts.

namespace pegbar::model {

inline constexpr const char* kTrunkParts[] = {"hips", "spine", "chest", "neck", "head"};
inline constexpr const char* kLimbParts[] = {"shoulder", "upper_arm", "forearm", "hand",
                                             "thigh",    "shin",      "foot",    "toe"};
inline constexpr const char* kFingers[] = {"thumb", "index", "middle", "ring", "little"};
inline constexpr int kJointsInFinger = 3;

// Side 0 is the left.
inline std::string SidedPart(int side, std::string_view part) {
  return std::string(side == 0 ? "left_" : "right_").append(part);
}

// Joint 1 is nearest to the hand.
inline std::string FingerPart(int side, int finger, int joint) {
  return SidedPart(side, absl::StrCat(kFingers[finger], "_", joint));
}

// Each key is one of these, and no joint is two parts. It does not look for the joints.
absl::Status CheckBodyParts(const v1::Skeleton& skeleton);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_BODY_PARTS_H_
