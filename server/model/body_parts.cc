#include "server/model/body_parts.h"

#include <map>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "server/model/error.h"

namespace pegbar::model {
namespace {

absl::flat_hash_set<std::string> AllParts() {
  absl::flat_hash_set<std::string> parts(std::begin(kTrunkParts), std::end(kTrunkParts));
  for (const int side : {0, 1}) {
    for (const char* part : kLimbParts) parts.insert(SidedPart(side, part));
    for (int finger = 0; finger < std::ssize(kFingers); ++finger) {
      for (int joint = 1; joint <= kJointsInFinger; ++joint)
        parts.insert(FingerPart(side, finger, joint));
    }
  }
  return parts;
}

}  // namespace

absl::Status CheckBodyParts(const v1::Skeleton& skeleton) {
  if (skeleton.body_parts().empty()) return absl::OkStatus();
  const absl::flat_hash_set<std::string> known = AllParts();
  absl::flat_hash_map<std::string, std::string> part_of_joint;
  const std::map<std::string, std::string> in_order(skeleton.body_parts().begin(),
                                                    skeleton.body_parts().end());
  for (const auto& [part, joint] : in_order) {
    if (!known.contains(part)) {
      return InvalidValue(
          Quoted(part), " is no body part; there are ", absl::StrJoin(kTrunkParts, ", "),
          ", and after left_ or right_: ", absl::StrJoin(kLimbParts, ", "), ", and ",
          absl::StrJoin(kFingers, ", "), " with _1 to _", kJointsInFinger);
    }
    const auto [other, is_new] = part_of_joint.emplace(joint, part);
    if (!is_new && !joint.empty())
      return InvalidValue("joint ", Quoted(joint), " cannot be both ", other->second, " and ",
                          part);
  }
  return absl::OkStatus();
}

}  // namespace pegbar::model
