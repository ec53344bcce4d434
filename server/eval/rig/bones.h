#ifndef PEGBAR_SERVER_EVAL_RIG_BONES_H_
#define PEGBAR_SERVER_EVAL_RIG_BONES_H_

#include <vector>

#include "server/eval/rig/rigging.h"

namespace pegbar::eval {

// The transform whose first number is at that place of a pose.
inline solve::Transform ReadTransform(const Row* pose, Place place) {
  const Row* rows = pose + place / kLanes;
  const auto at = [&](int row) -> double { return rows[row].lane[place % kLanes]; };
  const auto vector = [&](int row) { return Eigen::Vector3d(at(row), at(row + 1), at(row + 2)); };
  Eigen::Quaterniond q(at(kRotationRow), at(kRotationRow + 1), at(kRotationRow + 2),
                       at(kRotationRow + 3));
  // Takes out the rounding that mixing left in its length.
  q.coeffs() *= (3 - q.squaredNorm()) / 2;
  return {vector(kLocationRow), q, vector(kScaleRow)};
}

// A rigging's bones in a pose. World transforms are worked out when first needed after a change.
// Nothing here allocates once it is made, and what would not be finite is not written.
class Bones {
 public:
  Bones(const Rigging& rigging, Row* pose);

  // After the pose has been changed in another way.
  void Forget();

  int ParentOf(int bone) const { return rigging_.bones[bone].parent; }
  solve::Transform Local(int bone) const;
  // With its offset in front.
  RigValue InParent(int bone) const;
  const RigValue& World(int bone) {
    if (!known_[bone]) WorkOut(bone);
    return worlds_[bone];
  }
  // What its local transform acts in: its parent's world transform and its offset.
  RigValue Space(int bone);
  // That one's rotation alone, which is less work.
  Eigen::Quaterniond SpaceRotation(int bone) const;
  // Null if it has none.
  const RigValue* OffsetOf(int bone) const;

  void SetLocation(int bone, const Eigen::Vector3d& location) {
    Write(bone, kLocationRow, std::array{location.x(), location.y(), location.z()});
  }
  void SetRotation(int bone, const Eigen::Quaterniond& q) {
    Write(bone, kRotationRow, std::array{q.w(), q.x(), q.y(), q.z()});
  }
  void SetScale(int bone, const Eigen::Vector3d& scale) {
    Write(bone, kScaleRow, std::array{scale.x(), scale.y(), scale.z()});
  }
  // Keeps that share of the change since it was `before`.
  void Weaken(int bone, const solve::Transform& before, double weight);

 private:
  void WorkOut(int bone);
  void Write(int bone, int row, std::span<const double> numbers);

  const Rigging& rigging_;
  Row* pose_;
  std::vector<RigValue> worlds_;
  std::vector<uint8_t> known_;  // Never of a bone whose parent's is not.
  std::vector<int> stack_;
};

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_RIG_BONES_H_
