#include "server/tools/clips/reflection.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "server/model/address.h"
#include "server/model/error.h"
#include "server/solve/rotation.h"
#include "server/tools/motion/apparent_up.h"
#include "server/tools/motion/joint_names.h"

namespace pegbar::tools {
namespace {

using Eigen::Affine3d;
using Eigen::Matrix3d;
using Eigen::Vector3d;

constexpr int kUnsettled = -2;
// How far from its partner's mirror image a joint may rest, as a share of the body's span.
constexpr double kMostLopsided = 0.02;
// The cosine of 5 degrees, within which a plane is taken to lie along the axes.
constexpr double kAlongAxis = 0.996;

Matrix3d MirrorOf(const Vector3d& normal) {
  return Matrix3d::Identity() - 2 * normal * normal.transpose();
}

// The nearest matrix that only swaps axes and turns them round.
Matrix3d Snapped(const Matrix3d& matrix) {
  std::array<int, 3> columns = {0, 1, 2};
  Matrix3d best = Matrix3d::Zero();
  do {
    for (int signs = 0; signs < 8; ++signs) {
      Matrix3d each = Matrix3d::Zero();
      for (int row = 0; row < 3; ++row) each(row, columns[row]) = (signs >> row & 1) != 0 ? -1 : 1;
      if (each.determinant() * matrix.determinant() > 0 &&
          (each - best).cwiseProduct(matrix).sum() > 0)
        best = each;
    }
  } while (std::ranges::next_permutation(columns).found);
  return best;
}

solve::Pose MeanPose(const Motion& motion) {
  solve::Pose mean = motion.poses[0];
  for (int joint = 0; joint < motion.body->size(); ++joint) {
    Eigen::Vector4d sum = Eigen::Vector4d::Zero();
    for (const solve::Pose& pose : motion.poses) {
      const Eigen::Vector4d& each = pose[joint].rotation.coeffs();
      sum += each.dot(sum) < 0 ? -each : each;
    }
    mean[joint].rotation = solve::Normalized(Eigen::Quaterniond(sum));
  }
  return mean;
}

// Pairs a left and a right joint that alone have a key, which is not empty.
void PairByKey(const std::vector<int>& sides, absl::FunctionRef<std::string(int)> key_of,
               std::vector<int>& partners) {
  absl::flat_hash_map<std::string, std::array<std::vector<int>, 2>> by_key;
  for (int joint = 1; joint < std::ssize(sides); ++joint) {
    if (sides[joint] != kNoSide && partners[joint] == kUnsettled)
      by_key[key_of(joint)][sides[joint]].push_back(joint);
  }
  for (const auto& [key, joints] : by_key) {
    if (key.empty() || joints[0].size() != 1 || joints[1].size() != 1) continue;
    partners[joints[0][0]] = joints[1][0];
    partners[joints[1][0]] = joints[0][0];
  }
}

// What is left is in the middle, or else pairs with the only such child of its parent's partner.
void SettleByParents(const Body& body, const std::vector<int>& sides, std::vector<int>& partners) {
  std::vector<std::vector<int>> left_over(body.size());
  for (int joint = 1; joint < body.size(); ++joint) {
    if (partners[joint] == kUnsettled) left_over[body.hierarchy.parents[joint]].push_back(joint);
  }
  for (int joint = 1; joint < body.size(); ++joint) {
    if (partners[joint] != kUnsettled) continue;
    const int parent = body.hierarchy.parents[joint];
    const int other = partners[parent];
    partners[joint] = other == parent && sides[joint] == kNoSide ? joint : -1;
    if (other < 0 || other == parent || left_over[parent].size() != 1 ||
        left_over[other].size() != 1 || partners[left_over[other][0]] != kUnsettled) {
      continue;
    }
    partners[joint] = left_over[other][0];
    partners[partners[joint]] = joint;
  }
}

}  // namespace

absl::StatusOr<std::vector<int>> PartnersOf(const Body& body, const GivenPairs& given) {
  std::vector<int> partners(body.size(), kUnsettled);
  partners[0] = 0;
  for (const v1::JointPair& pair : given) {
    ASSIGN_OR_RETURN(const auto joints, FindPair(body, body, pair));
    for (const auto& [joint, partner] : {joints, std::pair(joints.second, joints.first)}) {
      if (joint < 0) continue;
      if (partners[joint] != kUnsettled && partners[joint] != partner)
        return model::InvalidValue(body.Describe(joint), " is in two pairs");
      partners[joint] = partner;
    }
  }
  const std::vector<std::string> parts = Anatomy::Of(body).parts;
  std::vector<int> sides;
  sides.reserve(body.size());
  for (int joint = 0; joint < body.size(); ++joint)
    sides.push_back(JointName::Of(parts[joint].empty() ? body.names[joint] : parts[joint]).side);
  const auto by_name = [&](int joint) {
    return sides[joint] == 0 ? body.names[joint] : WithSidesSwapped(body.names[joint]);
  };
  PairByKey(sides, by_name, partners);
  PairByKey(sides, [&](int joint) { return JointName::Of(parts[joint]).Stem(); }, partners);
  PairByKey(sides, [&](int joint) { return JointName::Of(body.names[joint]).Stem(); }, partners);
  SettleByParents(body, sides, partners);
  return partners;
}

Reflection::Reflection(const Motion& motion, std::vector<int> partners,
                       const std::optional<Vector3d>& axis, bool additive)
    : body_(*motion.body),
      partners_(std::move(partners)),
      additive_(additive),
      maps_(body_.size()) {
  const std::vector<Affine3d> rest = body_.hierarchy.World(body_.hierarchy.rest);
  const std::optional<Vector3d> shown = NormalOf(rest);
  size_t pairs = 0;
  for (int joint = 0; joint < body_.size(); ++joint) pairs += partners_[joint] > joint ? 1 : 0;
  // Some exporters lay every bone along one axis, and leave the whole pose to the keys.
  const auto along_bones = [&](int joint) {
    const Vector3d bone =
        rest[joint].translation() - rest[body_.hierarchy.parents[joint]].translation();
    return bone.normalized();
  };
  const Anatomy anatomy = Anatomy::Of(body_);
  const int shin = anatomy.sides[0].shin;
  const bool is_folded =
      shin > 0 && anatomy.head > 0 && along_bones(shin).dot(along_bones(anatomy.head)) > 0.9;
  if (pairs > 0 && !additive && (!shown || is_folded)) {
    MapFromMotion(motion, axis.value_or(Vector3d::UnitX()));
    warnings_.emplace_back(
        "the rest pose shows no left and right, so the joints' axes were told "
        "from the motion; look at the result");
    return;
  }
  const Vector3d normal = axis.value_or(shown.value_or(Vector3d::UnitX()));
  MapFromRest(normal);
  if (std::vector<std::string> joints = Lopsided(rest, normal); !joints.empty()) {
    warnings_.push_back(model::Text("at rest these are not the mirror images of their pairs: ",
                                    model::ListNames(std::move(joints))));
  }
}

std::optional<Vector3d> Reflection::NormalOf(const std::vector<Affine3d>& world) const {
  Vector3d sum = Vector3d::Zero();
  for (int joint = 1; joint < body_.size(); ++joint) {
    if (partners_[joint] <= joint) continue;
    const Vector3d across = world[joint].translation() - world[partners_[joint]].translation();
    sum += across.dot(sum) < 0 ? -across : across;
  }
  if (!(sum.norm() > 1e-6 * body_.Span(body_.hierarchy.rest))) return std::nullopt;
  sum.normalize();
  return sum.dot(NearestAxis(sum)) > kAlongAxis ? NearestAxis(sum) : sum;
}

std::vector<std::string> Reflection::Lopsided(const std::vector<Affine3d>& world,
                                              const Vector3d& normal) const {
  const std::vector<int>& parents = body_.hierarchy.parents;
  const double most = kMostLopsided * body_.Span(body_.hierarchy.rest);
  const auto bone = [&](int joint) -> Vector3d {
    return world[joint].translation() - world[parents[joint]].translation();
  };
  std::vector<std::string> joints;
  for (int joint = 1; joint < body_.size(); ++joint) {
    const int partner = partners_[joint];
    if (partner <= joint) continue;
    // A root has no bone, and the figure may stand anywhere.
    const Vector3d miss = MirrorOf(normal) * bone(partner) - bone(joint);
    const double size = parents[joint] == 0 ? miss.cross(normal).norm() : miss.norm();
    if (size > most || partners_[parents[joint]] != parents[partner])
      joints.push_back(body_.names[joint]);
  }
  return joints;
}

void Reflection::MapFromRest(const Vector3d& normal) {
  const solve::Hierarchy& hierarchy = body_.hierarchy;
  const std::vector<Affine3d> world = hierarchy.World(hierarchy.rest);
  const auto space_of = [&](int joint) -> Affine3d {
    return joint == 0 ? Affine3d::Identity()
                      : world[hierarchy.parents[joint]] * hierarchy.offsets[joint];
  };
  const Matrix3d mirror = MirrorOf(normal);
  for (int joint = 0; joint < body_.size(); ++joint) {
    const int partner = partners_[joint];
    if (partner < 0) continue;
    Maps& maps = maps_[joint];
    maps.space =
        solve::AxesOf(space_of(joint)).transpose() * mirror * solve::AxesOf(space_of(partner));
    maps.steps = space_of(joint).linear().inverse() * mirror * space_of(partner).linear();
    if (!maps.steps.allFinite()) maps.steps = maps.space;
    maps.own = hierarchy.rest[joint].rotation.matrix().transpose() * maps.space *
               hierarchy.rest[partner].rotation.matrix();
  }
}

// On the whole a figure is upright and even, near enough to tell which axis mirrors which.
void Reflection::MapFromMotion(const Motion& motion, const Vector3d& normal) {
  const solve::Hierarchy& hierarchy = body_.hierarchy;
  const std::vector<Affine3d> world = hierarchy.World(MeanPose(motion));
  const Matrix3d mirror = MirrorOf(NormalOf(world).value_or(normal));
  maps_[0] = {MirrorOf(normal), MirrorOf(normal), MirrorOf(normal)};
  for (int joint = 1; joint < body_.size(); ++joint) {
    const int partner = partners_[joint];
    Maps& maps = maps_[joint] = maps_[0];
    if (partner < 0) continue;
    maps.steps = maps.space = solve::AxesOf(hierarchy.offsets[joint]).transpose() *
                              maps_[hierarchy.parents[joint]].own *
                              solve::AxesOf(hierarchy.offsets[partner]);
    maps.own =
        Snapped(solve::AxesOf(world[joint]).transpose() * mirror * solve::AxesOf(world[partner]));
  }
}

solve::Pose Reflection::Of(const solve::Pose& pose) const {
  const solve::Transform none;
  solve::Pose image = pose;
  for (int joint = 0; joint < body_.size(); ++joint) {
    const int partner = partners_[joint];
    if (partner < 0) continue;
    const Maps& maps = maps_[joint];
    const solve::Transform& rest = additive_ ? none : body_.hierarchy.rest[joint];
    const solve::Transform change =
        solve::Difference(additive_ ? none : body_.hierarchy.rest[partner], pose[partner]);
    image[joint] = {rest.location + maps.steps * change.location,
                    solve::FromMatrix((additive_ ? maps.own : maps.space) *
                                      pose[partner].rotation.matrix() * maps.own.transpose()),
                    rest.scale};
    if (!change.scale.isOnes(0))
      image[joint].scale = rest.scale.cwiseProduct(Snapped(maps.own).cwiseAbs() * change.scale);
  }
  return image;
}

std::vector<Parts> Reflection::Of(const std::vector<Parts>& animated) const {
  std::vector<Parts> image = animated;
  for (int joint = 0; joint < body_.size(); ++joint) {
    if (partners_[joint] >= 0) image[joint] = animated[partners_[joint]];
  }
  return image;
}

}  // namespace pegbar::tools
