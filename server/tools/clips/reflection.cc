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

// Of the matrices that only swap axes and turn them round, the one that is most like `matrix`.
// `determinant` is 1 or -1.
Matrix3d Snapped(const Matrix3d& matrix, double determinant) {
  std::array<int, 3> columns = {0, 1, 2};
  Matrix3d best = Matrix3d::Zero();
  do {
    for (int signs = 0; signs < 8; ++signs) {
      Matrix3d each = Matrix3d::Zero();
      for (int row = 0; row < 3; ++row) each(row, columns[row]) = (signs >> row & 1) != 0 ? -1 : 1;
      if (each.determinant() * determinant > 0 &&
          (best.isZero() || (each - best).cwiseProduct(matrix).sum() > 0)) {
        best = each;
      }
    }
  } while (std::ranges::next_permutation(columns).found);
  return best;
}

Vector3d BoneTo(const solve::Hierarchy& hierarchy, int joint) {
  return hierarchy.offsets[joint] * hierarchy.rest[joint].location;
}

// Some exporters lay every bone along one axis, and leave the whole pose to the keys.
bool IsFolded(const Body& body, const std::vector<Affine3d>& rest) {
  const Anatomy anatomy = Anatomy::Of(body);
  const auto direction = [&](int joint) -> Vector3d {
    return (rest[joint].translation() - rest[body.hierarchy.parents[joint]].translation())
        .normalized();
  };
  const int shin = anatomy.sides[0].shin;
  return shin > 0 && anatomy.head > 0 && direction(shin).dot(direction(anatomy.head)) > 0.9;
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
  bool has_pairs = false;
  for (int joint = 0; joint < body_.size(); ++joint) has_pairs |= partners_[joint] > joint;
  if (has_pairs && !additive && (!shown || IsFolded(body_, rest))) {
    MapFromBones(MeanPose(motion), axis.value_or(Vector3d::UnitX()));
    warnings_.emplace_back(
        "the rest pose shows no left and right, so the joints' axes were told from the motion; "
        "look at the result");
    return;
  }
  const Vector3d normal = axis.value_or(shown.value_or(Vector3d::UnitX()));
  std::vector<std::string> lopsided = Lopsided(rest, normal);
  if (!lopsided.empty()) {
    // A file without a bind pose rests on some frame of its motion.
    MapFromBones(body_.hierarchy.rest, NearestAxis(normal));
    const std::vector<Affine3d> image = body_.hierarchy.World(Image(body_.hierarchy.rest, false));
    if (2 * Stretched(rest, image) < std::ssize(lopsided)) {
      warnings_.emplace_back(
          "the rest pose is not even, so the joints' axes were told from their bones; look at the "
          "result");
      return;
    }
    warnings_.push_back(model::Text("at rest these are not the mirror images of their pairs: ",
                                    model::ListNames(std::move(lopsided))));
  }
  MapFromRest(normal);
}

int Reflection::Stretched(const std::vector<Affine3d>& rest,
                          const std::vector<Affine3d>& image) const {
  const double most = kMostLopsided * body_.Span(body_.hierarchy.rest);
  int count = 0;
  for (int joint = 1; joint < body_.size(); ++joint) {
    if (partners_[joint] <= joint) continue;
    const int parent = body_.hierarchy.parents[joint];
    const Vector3d as_built = image[parent] * (rest[parent].inverse() * rest[joint].translation());
    count += (as_built - image[joint].translation()).norm() <= most ? 0 : 1;
  }
  return count;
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
    maps.shift = hierarchy.rest[joint].location - maps.steps * hierarchy.rest[partner].location;
    maps.own = hierarchy.rest[joint].rotation.matrix().transpose() * maps.space *
               hierarchy.rest[partner].rotation.matrix();
  }
}

// Riggers lay the axes of a pair along each other's, so a roughly even pose tells which is which.
void Reflection::MapFromBones(const solve::Pose& pose, const Vector3d& normal) {
  // Bones are exact, and count for far more than the pose. Most pairs swap no axes.
  constexpr double kBoneWeight = 30;
  const Matrix3d weights = Matrix3d::Ones() + 2 * Matrix3d::Identity();
  const solve::Hierarchy& hierarchy = body_.hierarchy;
  const std::vector<Affine3d> world = hierarchy.World(pose);
  const Matrix3d across_figure = MirrorOf(NormalOf(world).value_or(normal));
  std::vector<Matrix3d> bones(body_.size(), Matrix3d::Zero());
  for (int joint = 1; joint < body_.size(); ++joint) {
    if (partners_[joint] < 0) continue;
    bones[hierarchy.parents[joint]] += BoneTo(hierarchy, joint).normalized() *
                                       BoneTo(hierarchy, partners_[joint]).normalized().transpose();
  }
  maps_.assign(body_.size(),
               {MirrorOf(normal), MirrorOf(normal), Vector3d::Zero(), MirrorOf(normal)});
  for (int joint = 1; joint < body_.size(); ++joint) {
    const int partner = partners_[joint];
    if (partner < 0) continue;
    Maps& maps = maps_[joint];
    const Affine3d& offset = hierarchy.offsets[joint];
    const Matrix3d& above = maps_[hierarchy.parents[joint]].own;
    const Affine3d between = offset.inverse() * above * hierarchy.offsets[partner];
    maps.space =
        solve::AxesOf(offset).transpose() * above * solve::AxesOf(hierarchy.offsets[partner]);
    maps.steps = between.matrix().allFinite() ? Matrix3d(between.linear()) : maps.space;
    if (between.matrix().allFinite()) maps.shift = between.translation();
    const Matrix3d seen = partner == joint ? Matrix3d(solve::AxesOf(world[joint]).transpose() *
                                                      across_figure * solve::AxesOf(world[joint]))
                                           : pose[joint].rotation.matrix().transpose() *
                                                 maps.space * pose[partner].rotation.matrix();
    // Above the pairs, a child in the middle may lie anywhere.
    const double weight = partner == joint ? 0 : kBoneWeight;
    maps.own =
        Snapped(seen.cwiseProduct(weights) + weight * bones[joint], maps.space.determinant());
  }
}

solve::Pose Reflection::Of(const solve::Pose& pose) const { return Image(pose, additive_); }

solve::Pose Reflection::Image(const solve::Pose& pose, bool additive) const {
  const solve::Transform none;
  solve::Pose image = pose;
  for (int joint = 0; joint < body_.size(); ++joint) {
    const int partner = partners_[joint];
    if (partner < 0) continue;
    const Maps& maps = maps_[joint];
    const solve::Transform& given = pose[partner];
    solve::Transform& made = image[joint];
    made.location = maps.steps * given.location + (additive ? Vector3d::Zero() : maps.shift);
    made.rotation = solve::FromMatrix((additive ? maps.own : maps.space) * given.rotation.matrix() *
                                      maps.own.transpose());
    made.scale = (additive ? none : body_.hierarchy.rest[joint]).scale;
    const Vector3d growth =
        solve::Difference(additive ? none : body_.hierarchy.rest[partner], given).scale;
    if (!growth.isOnes(0))
      made.scale =
          made.scale.cwiseProduct(Snapped(maps.own, maps.own.determinant()).cwiseAbs() * growth);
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
