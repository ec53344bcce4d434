#include "server/solve/puppet.h"

#include <cmath>
#include <utility>

#include "server/solve/rotation.h"

namespace pegbar::solve {
namespace {

using Eigen::Matrix3d;
using Eigen::Vector3d;

// From a change in a rotation vector to the turn that it adds: the left
// Jacobian of SO(3).
Matrix3d TurnRate(const Vector3d& turn) {
  Matrix3d cross;
  cross << 0, -turn.z(), turn.y(), turn.z(), 0, -turn.x(), -turn.y(), turn.x(), 0;
  const double angle = turn.norm();
  if (angle < 1e-4) return Matrix3d::Identity() + cross / 2;
  return Matrix3d::Identity() + (1 - std::cos(angle)) / (angle * angle) * cross +
         (angle - std::sin(angle)) / (angle * angle * angle) * cross * cross;
}

}  // namespace

Puppet::Puppet(const Hierarchy& hierarchy, int carrier, std::vector<Freedom> freedoms, double size,
               std::vector<Site> sites, std::vector<const Pose*> poses)
    : hierarchy_(hierarchy),
      carrier_(carrier),
      freedoms_(std::move(freedoms)),
      size_(size),
      sites_(std::move(sites)),
      poses_(std::move(poses)),
      freedom_of_(hierarchy.size(), -1),
      movers_(sites_.size()),
      points_(poses_.size() * sites_.size()),
      pivots_(poses_.size() * freedoms_.size()) {
  for (int i = 0; i < std::ssize(freedoms_); ++i) {
    firsts_.push_back(stride_);
    stride_ += freedoms_[i].count();
    freedom_of_[freedoms_[i].joint] = i;
    for (size_t site = 0; site < sites_.size(); ++site) {
      if (hierarchy.IsWithin(sites_[site].joint, freedoms_[i].joint)) movers_[site].push_back(i);
    }
  }
}

Vector3d Puppet::TurnOf(int sample, int freedom, const Eigen::VectorXd& unknowns) const {
  const Freedom& free = freedoms_[freedom];
  const int first = sample * stride_ + firsts_[freedom];
  if (free.is_hinge()) return free.axes.col(0) * unknowns[first];
  return free.axes * unknowns.segment<3>(first);
}

std::span<const Vector3d> Puppet::Place(const Eigen::VectorXd& unknowns) {
  std::vector<Eigen::Affine3d> world(hierarchy_.size());
  auto point = points_.begin();
  for (int sample = 0; sample < std::ssize(poses_); ++sample) {
    for (int joint = 0; joint < hierarchy_.size(); ++joint) {
      const int parent = hierarchy_.parents[joint];
      Eigen::Affine3d space = hierarchy_.offsets[joint];
      if (parent >= 0) space = world[parent] * space;
      if (joint == carrier_) space.translation() += size_ * unknowns.segment<3>(sample * stride_);
      Transform local = (*poses_[sample])[joint];
      if (const int freedom = freedom_of_[joint]; freedom >= 0) {
        const Vector3d turn = TurnOf(sample, freedom, unknowns);
        local.rotation = FromRotationVector(turn) * local.rotation;
        Matrix3d axes = AxesOf(space);
        // In a mirror, things turn the other way.
        if (axes.determinant() < 0) axes = -axes;
        pivots_[sample * freedoms_.size() + freedom] = {
            space * local.location, axes * TurnRate(turn) * freedoms_[freedom].axes};
      }
      world[joint] = space * local.Matrix();
    }
    for (const Site& site : sites_) *point++ = site.In(world);
  }
  return points_;
}

Pose Puppet::PoseAt(int sample, const Eigen::VectorXd& unknowns) const {
  Pose pose = *poses_[sample];
  for (int i = 0; i < std::ssize(freedoms_); ++i) {
    Eigen::Quaterniond& rotation = pose[freedoms_[i].joint].rotation;
    rotation = FromRotationVector(TurnOf(sample, i, unknowns)) * rotation;
  }
  const Vector3d old = hierarchy_.WorldOf(pose, carrier_).translation();
  hierarchy_.MoveTo(pose, carrier_, old + size_ * unknowns.segment<3>(sample * stride_));
  return pose;
}

void Puppet::AddSlope(int sample, int site, const Vector3d& direction, Slope& slope) const {
  const int first = sample * stride_;
  for (int axis = 0; axis < 3; ++axis) slope.Add(first + axis, size_ * direction[axis]);
  for (const int freedom : movers_[site]) {
    const Pivot& pivot = pivots_[sample * freedoms_.size() + freedom];
    const Vector3d torque = (At(sample, site) - pivot.origin).cross(direction);
    for (int axis = 0; axis < freedoms_[freedom].count(); ++axis)
      slope.Add(first + firsts_[freedom] + axis, pivot.axes.col(axis).dot(torque));
  }
}

}  // namespace pegbar::solve
