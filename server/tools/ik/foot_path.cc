#include "server/tools/ik/foot_path.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "server/solve/rotation.h"

namespace pegbar::tools {
namespace {

using Eigen::Vector3d;

constexpr size_t kMostPoints = 16;
// As shares of the figure's height: how much more than another a point may have risen, and still
// be stood on, or count as down.
constexpr double kStoodOn = 0.004;
constexpr double kDown = 0.025;
// How far a heel may be from the ankle, likewise, and the share of the ankle's squared steps that
// rolling on it must account for.
constexpr double kFurthestHeel = 0.1;
constexpr double kCleanRoll = 0.95;
// In radians. A foot that turns this far while it is planted is meant to.
constexpr double kPivoting = 0.35;

// Makes the values 0 on an end that is kept, and otherwise on average.
template <typename Value>
void Anchor(std::span<Value> values, bool at_start, bool at_end) {
  Value origin = at_start ? values.front() : values.back();
  if (!at_start && !at_end) {
    origin = std::accumulate(values.begin() + 1, values.end(), values.front());
    origin /= static_cast<double>(values.size());
  }
  for (Value& value : values) value -= origin;
}

}  // namespace

FootPath::FootPath(const Motion& motion, int foot, const std::vector<bool>& planted, double height)
    : motion_(motion),
      planted_(planted),
      pivots_(motion.size()),
      flatness_(motion.size()),
      moves_(motion.size(), Vector3d::Zero()),
      yaws_(motion.size()) {
  const solve::Hierarchy& hierarchy = motion.hierarchy();
  const std::vector<int> joints = hierarchy.Subtree(foot);
  points_.reserve(2 * joints.size());
  for (const int joint : joints) points_.push_back({joint, Vector3d::Zero()});
  for (const int joint : joints) {
    if (const auto& tip = hierarchy.tips[joint]) points_.push_back({joint, *tip});
  }
  points_.resize(std::min(points_.size(), kMostPoints));
  trails_.resize(points_.size());
  for (int i = 0; i < motion.size(); ++i) {
    const solve::Pose& pose = motion.poses[i];
    rotations_.push_back(solve::RotationOf(hierarchy.WorldOf(pose, foot)));
    for (size_t p = 0; p < points_.size(); ++p)
      trails_[p].push_back(hierarchy.WorldOf(pose, points_[p].joint) * points_[p].local);
    if (!planted[i]) continue;
    if (i == 0 || !planted[i - 1]) spans_.push_back({i, i});
    spans_.back().last = i;
  }
  for (const Span span : spans_) ChoosePivots(span, height);
  FindHeel(foot, height);
}

// Skeletons have no heel. But if the foot already rolls on one point near its ankle, as it does
// when keyed with a foot rig, then that point takes the ankle's place.
void FootPath::FindHeel(int foot, double height) {
  Eigen::Matrix3d normal = Eigen::Matrix3d::Zero();
  Vector3d right = Vector3d::Zero();
  double moved = 0;
  for (const Span span : spans_) {
    for (int i = span.first; i < span.last; ++i) {
      if (pivots_[i] != 0) continue;
      const Eigen::Matrix3d turn = rotations_[i + 1].matrix() - rotations_[i].matrix();
      const Vector3d step = trails_[0][i + 1] - trails_[0][i];
      normal += turn.transpose() * turn;
      right -= turn.transpose() * step;
      moved += step.squaredNorm();
    }
  }
  normal.diagonal().array() += 1e-3 * normal.trace();
  const Vector3d heel = normal.inverse() * right;
  if (!(heel.norm() < kFurthestHeel * height && heel.dot(right) > kCleanRoll * moved)) return;
  const Eigen::Affine3d ankle = motion_.hierarchy().WorldOf(motion_.poses[0], foot);
  const Vector3d local = ankle.linear().inverse() * (rotations_[0] * heel);
  if (!local.allFinite()) return;
  std::ranges::replace(pivots_, 0, static_cast<int>(points_.size()));
  points_.push_back({foot, local});
  std::vector<Vector3d>& trail = trails_.emplace_back();
  for (const solve::Pose& pose : motion_.poses)
    trail.push_back(motion_.hierarchy().WorldOf(pose, foot) * local);
}

// It stands on what has risen least from its lowest, and by choice on the ball.
void FootPath::ChoosePivots(Span span, double height) {
  Eigen::MatrixXd risen(points_.size(), span.last - span.first + 1);
  for (int p = 0; p < risen.rows(); ++p) {
    for (int i = 0; i < risen.cols(); ++i)
      risen(p, i) = trails_[p][span.first + i].dot(motion_.body->up) / height;
    risen.row(p).array() -= risen.row(p).minCoeff();
  }
  const int ball = points_.size() > 1 ? 1 : 0;
  for (int i = 0; i + 1 < risen.cols(); ++i) {
    const Eigen::VectorXd middle = (risen.col(i) + risen.col(i + 1)) / 2;
    int lowest = 0;
    const double least = middle.minCoeff(&lowest);
    pivots_[span.first + i] = middle[ball] <= least + kStoodOn ? ball : lowest;
    const double tilt = std::max(middle[0], middle[ball]) - least;
    flatness_[span.first + i] = SmoothStep(2 * (1 - tilt / kDown));
  }
}

FootPath::Travel FootPath::TravelIn(const Motion& motion, const Vector3d& ground) const {
  Travel travel;
  for (const Span span : spans_) {
    for (int i = span.first; i < span.last; ++i) {
      const Point& point = points_[pivots_[i]];
      const auto at = [&](int sample) -> Vector3d {
        return motion.hierarchy().WorldOf(motion.poses[sample], point.joint) * point.local;
      };
      const double seconds = motion.SecondsAt(i + 1) - motion.SecondsAt(i);
      Vector3d step = at(i + 1) - at(i) - seconds * ground;
      step -= step.dot(motion.body->up) * motion.body->up;
      travel.sum += step;
      travel.length += step.norm();
      travel.seconds += seconds;
    }
  }
  return travel;
}

void FootPath::Pin(const Vector3d& ground, double blend, Joins kept) {
  const int last = motion_.size() - 1;
  for (const Span span : spans_) {
    const Joins ends{kept.start && span.first == 0, kept.end && span.last == last};
    HoldYaw(span, ends);
    HoldPivots(span, ground, ends);
  }
  for (size_t i = 0; i < spans_.size(); ++i) {
    const Span span = spans_[i];
    const bool is_first = i == 0;
    const bool is_last = i + 1 == spans_.size();
    const int before = is_first ? 0 : spans_[i - 1].last;
    const int after = is_last ? last : spans_[i + 1].first;
    // An end that need not be kept leaves all the room that there is.
    Ease(span.first, -1, is_first && !kept.start ? -1 : span.first - before, blend);
    Ease(span.last, 1, is_last && !kept.end ? -1 : after - span.last, blend);
  }
}

Eigen::Quaterniond FootPath::Yaw(int sample) const {
  return solve::FromRotationVector(yaws_[sample] * motion_.body->up);
}

double FootPath::LowestAt(int sample) const {
  double lowest = trails_[0][sample].dot(motion_.body->up);
  for (const auto& trail : trails_) lowest = std::min(lowest, trail[sample].dot(motion_.body->up));
  return lowest;
}

void FootPath::HoldYaw(Span span, Joins kept) {
  const std::span yaws = std::span(yaws_).subspan(span.first, span.last - span.first + 1);
  for (int i = span.first; i < span.last; ++i) {
    const double turn =
        solve::HeadingOf(rotations_[i + 1] * rotations_[i].conjugate(), motion_.body->up);
    yaws_[i + 1] = yaws_[i] - flatness_[i] * turn;
  }
  const auto [least, most] = std::ranges::minmax(yaws);
  const double share = SmoothStep(2 - (most - least) / kPivoting);
  for (double& yaw : yaws) yaw *= share;
  Anchor(yaws, kept.start, kept.end);
}

void FootPath::HoldPivots(Span span, const Vector3d& ground, Joins kept) {
  for (int i = span.first; i < span.last; ++i) {
    const auto turned = [&](int sample) -> Vector3d {
      const Vector3d& ankle = trails_[0][sample];
      return ankle + Yaw(sample) * (trails_[pivots_[i]][sample] - ankle) -
             motion_.SecondsAt(sample) * ground;
    };
    moves_[i + 1] = moves_[i] + turned(i) - turned(i + 1);
  }
  Anchor(std::span(moves_).subspan(span.first, span.last - span.first + 1), kept.start, kept.end);
  if (kept.start || kept.end) return;
  // It goes no deeper than it did.
  const Vector3d& up = motion_.body->up;
  double old_lowest = LowestAt(span.first);
  double lowest = old_lowest;
  for (int i = span.first; i <= span.last; ++i) {
    old_lowest = std::min(old_lowest, LowestAt(i));
    lowest = std::min(lowest, LowestAt(i) + moves_[i].dot(up));
  }
  for (int i = span.first; i <= span.last; ++i)
    moves_[i] += std::max(old_lowest - lowest, 0.0) * up;
}

// Adds a fading share of one sample's change to those beside it. It has gone `room` samples away,
// unless that is -1.
void FootPath::Ease(int from, int direction, int room, double blend) {
  const double length = room < 0 ? blend : std::min<double>(blend, room);
  // It goes on changing as it did for a moment, or the knee would jerk.
  const int inner = std::clamp(from - direction, 0, motion_.size() - 1);
  const Vector3d slope =
      planted_[inner] ? Vector3d(moves_[from] - moves_[inner]) : Vector3d::Zero();
  const Vector3d& up = motion_.body->up;
  double floor = LowestAt(from);
  for (int i = from; i >= 0 && i < motion_.size() && planted_[i]; i -= direction)
    floor = std::min(floor, LowestAt(i) + moves_[i].dot(up));
  for (int away = 1; away < length; ++away) {
    const int i = from + direction * away;
    if (i < 0 || i >= motion_.size()) return;
    const double share = SmoothStep(1 - away / length);
    moves_[i] += share * moves_[from] + away * std::pow(1 - away / length, 3) * slope;
    moves_[i] += std::max(std::min(floor - LowestAt(i), 0.0) - moves_[i].dot(up), 0.0) * up;
    yaws_[i] += share * yaws_[from];
  }
}

}  // namespace pegbar::tools
