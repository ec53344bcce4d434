#include "server/tools/clips/stance.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "server/tools/motion/apparent_up.h"

namespace pegbar::tools {
namespace {

using Eigen::Matrix3d;
using Eigen::Vector3d;

constexpr double kDegree = std::numbers::pi / 180;
// How far from upright a trunk is by its build alone.
constexpr double kBuiltLean = 3 * kDegree;
// Legs that are further apart than this have been swung out, feet and all, as in CMU's rest pose.
constexpr double kWidestStand = 12 * kDegree;
// How steeply a flat foot falls from its ankle to its ball.
constexpr double kUsualInstep = 27 * kDegree;
constexpr double kSteepestInstep = 40 * kDegree;
// Toes that fall more steeply than this are off the floor.
constexpr double kSteepestToes = 25 * kDegree;
// As shares of the leg's length.
constexpr double kMostUneven = 0.05;
constexpr double kUsualAnkle = 0.09;
constexpr double kHighestAnkle = 0.15;
constexpr double kHighestToe = 0.05;

Matrix3d FrameOf(const Vector3d& leftward, const Vector3d& up) {
  const Vector3d front = leftward.cross(up).normalized();
  Matrix3d frame;
  frame << up.cross(front), up, front;
  return frame;
}

// As in glTF for Y up, and in Blender for Z up.
Vector3d UsualLeft(const Vector3d& up) {
  return std::abs(up.x()) > 0.5 ? Vector3d::UnitZ() : Vector3d::UnitX();
}

}  // namespace

Stance::Stance(const Body& body, solve::Pose pose, const std::array<Limbs, 2>& sides, Vector3d up,
               bool is_casual)
    : body_(&body),
      pose_(std::move(pose)),
      sides_(sides),
      up_(std::move(up)),
      is_casual_(is_casual),
      world_(body.hierarchy.World(pose_)) {
  if (!has_legs()) return;
  // A file without a bind pose rests on some frame of its motion.
  if (const std::optional<Vector3d> leftward = Leftward()) {
    const Vector3d apart = At(sides_[0].foot) - At(sides_[1].foot);
    is_casual_ |= apart.cross(*leftward).norm() > kMostUneven * LegLength();
  }
  for (const Limbs& limbs : sides_) {
    for (const int joint : body.hierarchy.Subtree(limbs.foot)) {
      feet_.push_back({joint, Vector3d::Zero()});
      if (const auto& tip = body.hierarchy.tips[joint]) feet_.push_back({joint, *tip});
    }
  }
  const double lowest = SoleHeight(world_);
  const bool has_toes = feet_.size() > sides_.size();
  if (Upward() == up_ && lowest >= 0 &&
      lowest < (has_toes ? kHighestToe : kHighestAnkle) * LegLength()) {
    clearance_ = lowest;
  } else if (!has_toes) {
    clearance_ = kUsualAnkle * LegLength();
  }
}

bool Stance::has_legs() const {
  return std::ranges::all_of(sides_, [](const Limbs& limbs) {
    return std::min({limbs.thigh, limbs.shin, limbs.foot}) > 0;
  });
}

double Stance::LegLength() const {
  double length = 0;
  for (const Limbs& limbs : sides_)
    length += (At(limbs.thigh) - At(limbs.shin)).norm() + (At(limbs.shin) - At(limbs.foot)).norm();
  return length / 2;
}

std::optional<Vector3d> Stance::Leftward() const {
  for (const auto member : {&Limbs::thigh, &Limbs::shin, &Limbs::upper_arm}) {
    if (sides_[0].*member < 0 || sides_[1].*member < 0) continue;
    Vector3d leftward = Direction(sides_[1].*member, sides_[0].*member);
    if (leftward.cross(Upward()).norm() > 0.5) return leftward;
  }
  return std::nullopt;
}

Vector3d Stance::Upward() const {
  if (!has_legs()) return up_;
  return NearestAxis(Direction(sides_[0].foot, sides_[0].thigh) +
                     Direction(sides_[1].foot, sides_[1].thigh));
}

std::optional<Vector3d> Stance::Trunk() const {
  const auto& [left, right] = sides_;
  if (!has_legs() || left.upper_arm < 0 || right.upper_arm < 0) return std::nullopt;
  return (At(left.upper_arm) + At(right.upper_arm) - At(left.thigh) - At(right.thigh)).normalized();
}

bool Stance::Stands() const {
  if (!has_legs()) return true;
  const Vector3d up = Upward();
  const auto hangs = [&](const Limbs& limbs) {
    return Direction(limbs.foot, limbs.thigh).dot(up) > std::cos(45 * kDegree);
  };
  // The trunk may be level, as an animal's is.
  return std::ranges::all_of(sides_, hangs) && Leftward() && Trunk().value_or(up).dot(up) > -0.5;
}

Matrix3d Stance::StageFrame() const {
  const Stance rest(*body_, body_->hierarchy.rest, sides_, up_, false);
  const std::optional<Vector3d> leftward = rest.Leftward();
  if (!leftward || !rest.Stands() || rest.Upward() != up_) return FrameOf(UsualLeft(up_), up_);
  return FrameOf(NearestAxis(*leftward - up_ * leftward->dot(up_)), up_);
}

Matrix3d Stance::BodyFrame() const {
  const std::optional<Vector3d> leftward = Leftward();
  if (!leftward) return StageFrame();
  Vector3d up = Upward();
  const Eigen::AngleAxisd lean(Eigen::Quaterniond::FromTwoVectors(up, Trunk().value_or(up)));
  if (is_casual_ && lean.angle() > kBuiltLean && lean.angle() < 45 * kDegree)
    up = Eigen::AngleAxisd(lean.angle() - kBuiltLean, lean.axis()) * up;
  return FrameOf(*leftward, up);
}

Matrix3d Stance::FootFrame(int side, bool of_toes) const {
  const Limbs& limbs = sides_[side];
  const std::optional<Vector3d> leftward = Leftward();
  Matrix3d frame = leftward ? FrameOf(*leftward, Upward()) : StageFrame();
  const Vector3d leg = frame.transpose() * Direction(limbs.foot, limbs.thigh);
  const double splay = std::atan2(-leg.x(), leg.y());
  if (std::abs(splay) > kWidestStand) frame *= Eigen::AngleAxisd(splay, Vector3d::UnitZ()).matrix();
  // A heel may hang from the foot too.
  const solve::Hierarchy& hierarchy = body_->hierarchy;
  Vector3d toes = frame.transpose() * world_[limbs.foot].linear() * hierarchy.TipOf(limbs.foot);
  int ball = -1;
  for (const int child : hierarchy.ChildrenOf(limbs.foot)) {
    const Vector3d bone = frame.transpose() * (At(child) - At(limbs.foot));
    if (!hierarchy.tips[limbs.foot] && bone.z() > toes.z()) toes = bone;
    if (ball < 0 || (At(child) - At(ball)).dot(frame.col(2)) > 0) ball = child;
  }
  if (toes.z() > toes.norm() / 4) {
    frame *= Eigen::AngleAxisd(std::atan2(toes.x(), toes.z()), Vector3d::UnitY()).matrix();
    toes.z() = std::hypot(toes.x(), toes.z());
  } else if (ball < 0 || Trunk().value_or(Upward()).dot(Upward()) < std::cos(45 * kDegree)) {
    // It shows no front, or is an animal's, which stands on its toes.
    return frame;
  }
  if (!is_casual_) return frame;
  if (of_toes) {
    if (ball < 0 || (!hierarchy.tips[ball] && hierarchy.ChildrenOf(ball).empty())) return frame;
    toes = frame.transpose() * world_[ball].linear() * hierarchy.TipOf(ball);
  }
  const double fall = std::atan2(-toes.y(), toes.z());
  if (fall <= (of_toes ? kSteepestToes : kSteepestInstep)) return frame;
  return frame * Eigen::AngleAxisd(fall - (of_toes ? 0 : kUsualInstep), Vector3d::UnitX()).matrix();
}

double Stance::SoleHeight(std::span<const Eigen::Affine3d> world) const {
  double lowest = std::numeric_limits<double>::infinity();
  for (const Point& point : feet_)
    lowest = std::min(lowest, (world[point.joint] * point.place).dot(up_));
  return lowest - clearance_;
}

}  // namespace pegbar::tools
