#ifndef PEGBAR_SERVER_TOOLS_CLIPS_REFLECTION_H_
#define PEGBAR_SERVER_TOOLS_CLIPS_REFLECTION_H_

#include <optional>
#include <string>
#include <vector>

#include "server/tools/clips/joint_pairs.h"

namespace pegbar::tools {

// For each joint, the one that takes its place in a mirror: itself in the middle, and -1 for one
// that stays as it is.
absl::StatusOr<std::vector<int>> PartnersOf(const Body& body, const GivenPairs& given);

// Turns the poses of a body into their mirror images, whichever way the axes of its joints lie.
// Doing it twice gives the original.
class Reflection {
 public:
  // Without an `axis`, it is the one that the rest pose shows. The joints' axes are told from
  // the rest pose if that is even, and otherwise from their bones and the motion.
  Reflection(const Motion& motion, std::vector<int> partners,
             const std::optional<Eigen::Vector3d>& axis, bool additive);

  solve::Pose Of(const solve::Pose& pose) const;
  // What has keys in the mirror image.
  std::vector<Parts> Of(const std::vector<Parts>& animated) const;

  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  // Each takes vectors of a joint's partner to the joint's own, mirrored.
  struct Maps {
    Eigen::Matrix3d space;  // Those in which its transform acts.
    Eigen::Matrix3d steps;  // The same, with their scale.
    Eigen::Vector3d shift;  // What a location gets besides.
    Eigen::Matrix3d own;
  };

  // Of the plane between the pairs. Nothing if they lie on each other.
  std::optional<Eigen::Vector3d> NormalOf(const std::vector<Eigen::Affine3d>& world) const;
  // The first joint of each pair that is not the mirror image of the second.
  std::vector<std::string> Lopsided(const std::vector<Eigen::Affine3d>& world,
                                    const Eigen::Vector3d& normal) const;
  // How many pairs have a bone in the mirror image of the rest pose that is not their own.
  int Stretched(const std::vector<Eigen::Affine3d>& rest,
                const std::vector<Eigen::Affine3d>& image) const;
  solve::Pose Image(const solve::Pose& pose, bool additive) const;
  void MapFromRest(const Eigen::Vector3d& normal);
  void MapFromBones(const solve::Pose& pose, const Eigen::Vector3d& normal);

  const Body& body_;
  const std::vector<int> partners_;
  const bool additive_;
  std::vector<Maps> maps_;
  std::vector<std::string> warnings_;
};

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_CLIPS_REFLECTION_H_
