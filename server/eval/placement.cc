#include "server/eval/placement.h"

#include <numbers>

#include "server/eval/conversion.h"
#include "server/solve/rotation.h"

namespace pegbar::eval {
namespace {

using Eigen::Quaterniond;
using Eigen::Vector3d;
using Numbers = google::protobuf::RepeatedField<float>;

Vector3d VectorOr(const Numbers& n, double otherwise) {
  return n.empty() ? Vector3d::Constant(otherwise) : Vector3d(n[0], n[1], n[2]);
}

Quaterniond RotationOf(const Numbers& q) {
  return q.empty() ? Quaterniond::Identity() : solve::Normalized({q[0], q[1], q[2], q[3]});
}

}  // namespace

Placer::Placer(const v1::Placement& settings, const Skeleton& skeleton, const v1::Joint* joint,
               int transform)
    : transform_(transform), travels_(settings.travel()), from_origin_(settings.from_origin()) {
  v1::UpAxis axis = settings.up_axis();
  if (axis == v1::UP_AXIS_UNSPECIFIED && skeleton)
    axis = skeleton.block->settings().skeleton().up_axis();
  up_ = Vector3d::Unit((axis == v1::UP_AXIS_UNSPECIFIED ? v1::UP_AXIS_Y : axis) - v1::UP_AXIS_X);
  offset_ = Eigen::Translation3d(VectorOr(settings.location(), 0)) *
            Eigen::AngleAxisd(settings.heading(), up_) * RotationOf(settings.rotation());
  if (!joint) return;
  rest_ = RotationOf(joint->rotation());
  Eigen::Affine3d space = OffsetOf(*joint);
  while (joint->has_parent()) {
    joint = &skeleton.joints->list[joint->parent()];
    space = OffsetOf(*joint) * Eigen::Translation3d(VectorOr(joint->location(), 0)) *
            RotationOf(joint->rotation()) * Eigen::Scaling(VectorOr(joint->scale(), 1)) * space;
  }
  if (!std::isnormal(space.linear().determinant())) return;
  to_skeleton_ = space;
  from_skeleton_ = space.inverse();
}

Placer::Stance Placer::StanceIn(const Row* pose) const {
  const auto at = [&](int row) { return At(pose, PlaceOf(transform_, row)); };
  return {{at(kLocationRow), at(kLocationRow + 1), at(kLocationRow + 2)},
          {at(kRotationRow), at(kRotationRow + 1), at(kRotationRow + 2), at(kRotationRow + 3)}};
}

Eigen::Isometry3d Placer::FloorFrame(const Stance& stance, double& heading) const {
  const Vector3d position = to_skeleton_ * stance.location;
  const Quaterniond from_rest = stance.rotation.normalized() * rest_.conjugate();
  const Quaterniond turn =
      solve::FromMatrix(to_skeleton_.linear() * from_rest * from_skeleton_.linear());
  heading = 2 * std::atan2(turn.vec().dot(up_), turn.w());
  return Eigen::Translation3d(position - position.dot(up_) * up_) * Eigen::AngleAxisd(heading, up_);
}

void Placer::Measure(const Stance& first, const Stance& last) {
  double first_heading = 0;
  double last_heading = 0;
  const Eigen::Isometry3d to_origin = FloorFrame(first, first_heading).inverse();
  stride_ = (FloorFrame(last, last_heading) * to_origin).translation();
  turn_ = std::remainder(last_heading - first_heading, 2 * std::numbers::pi);
  if (from_origin_) offset_ = offset_ * to_origin;
}

void Placer::Move(const Eigen::Isometry3d& move, Row* pose) const {
  const Stance stance = StanceIn(pose);
  const Eigen::Affine3d local = from_skeleton_ * move * to_skeleton_;
  const Vector3d location = local * stance.location;
  const Quaterniond rotation = solve::FromMatrix(local.linear()) * stance.rotation;
  At(pose, PlaceOf(transform_, kRotationRow)) = static_cast<float>(rotation.w());
  for (int c = 0; c < 3; ++c) {
    At(pose, PlaceOf(transform_, kLocationRow + c)) = static_cast<float>(location[c]);
    At(pose, PlaceOf(transform_, kRotationRow + 1 + c)) = static_cast<float>(rotation.vec()[c]);
  }
}

void Placer::Apply(double cycle, Row* pose) const {
  if (!travels_ || cycle == 0) {
    Move(offset_, pose);
    return;
  }
  // The strides are chords of one circle, so their sum has a closed form.
  const double half = turn_ / 2;
  const double strides = std::abs(half) < 1e-12 ? cycle : std::sin(cycle * half) / std::sin(half);
  const Vector3d travelled = Eigen::AngleAxisd((cycle - 1) * half, up_) * (strides * stride_);
  Move(offset_ * Eigen::Translation3d(travelled) * Eigen::AngleAxisd(cycle * turn_, up_), pose);
}

}  // namespace pegbar::eval
