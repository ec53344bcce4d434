#ifndef PEGBAR_SERVER_TOOLS_CONTINUITY_H_
#define PEGBAR_SERVER_TOOLS_CONTINUITY_H_

#include <Eigen/Geometry>
#include <map>
#include <span>
#include <string>
#include <utility>

#include "server/tools/visible_goal.h"

namespace pegbar::tools {

// What the numbers of that role stand for. All zeros are no rotation.
Eigen::Quaterniond RotationOf(const Eigen::Ref<const Eigen::VectorXd>& numbers, model::Role role,
                              solve::EulerOrder order);

// The numbers of that role for a rotation, with the turns or sign nearest to `hint`.
Eigen::VectorXd NumbersNear(const Eigen::Quaterniond& rotation, model::Role role,
                            solve::EulerOrder order, const Eigen::VectorXd& hint);

// Gives samples that replace a range of a rotation's channels the turns, branch and sign of the old
// curves on either side. If those sides are whole turns apart, as wrapped angles may be, the
// samples jump where the old curves changed most.
absl::Status JoinOldCurves(const model::Snapshot& snapshot,
                           std::span<const model::RecordPtr> channels, const v1::FrameRange& range,
                           solve::EulerOrder order, v1::Keys& samples);

// Chooses among the ways to store rotations that are mixed whole, so that their curves take the
// short way from key to key.
class Continuity {
 public:
  explicit Continuity(const model::Snapshot& snapshot) : snapshot_(snapshot) {}

  // The same rotation as `value`, near the last for its channels or else near their old curves.
  // `mode` is that of its transform.
  absl::StatusOr<Eigen::VectorXd> Next(const KeyTarget& target, const Goal& goal,
                                       v1::RotationMode mode, const Eigen::VectorXd& value);

 private:
  const model::Snapshot& snapshot_;
  std::map<std::pair<model::Id, std::string>, Eigen::VectorXd> last_;  // By strip and property.
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_CONTINUITY_H_
