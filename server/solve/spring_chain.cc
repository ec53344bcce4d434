#include "server/solve/spring_chain.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/solve/turn_between.h"

namespace pegbar::solve {

using Eigen::Quaterniond;
using Eigen::Vector3d;

Eigen::Matrix2d OscillatorStep(double rate, double damping, double seconds) {
  // The decay times the cosine, and times the sine over its rate, or their hyperbolic kin.
  double even = std::exp(-damping * rate * seconds);
  double odd = even * seconds;
  const double root = std::sqrt(std::abs(1 - damping * damping));
  const double swing = root * rate;
  if (damping < 1) {
    odd = even * std::sin(swing * seconds) / swing;
    even *= std::cos(swing * seconds);
  } else if (damping > 1) {
    const double slow = std::exp(-rate * seconds / (damping + root));
    const double gap = -std::expm1(-2 * swing * seconds);
    even = slow * (1 - gap / 2);
    odd = slow * gap / (2 * swing);
  }
  Eigen::Matrix2d step;
  step << even + damping * rate * odd, odd, -rate * rate * odd, even - damping * rate * odd;
  return step;
}

SpringChain::SpringChain(std::vector<int> parents, const Places& animated, SpringSettings settings)
    : parents_(std::move(parents)), settings_(std::move(settings)) {
  const size_t count = parents_.size();
  std::vector<double> to_start(count);
  std::vector<double> to_end(count);
  bones_.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    bones_.push_back({animated[i], animated[i]});
    if (const int parent = parents_[i]; parent >= 0)
      to_start[i] = to_start[parent] + (animated[i].start - animated[parent].start).norm();
    to_end[i] = to_start[i] + (animated[i].end - animated[i].start).norm();
  }
  std::vector<double> longest = to_end;
  for (size_t i = count; i-- > 0;) {
    if (parents_[i] >= 0) longest[parents_[i]] = std::max(longest[parents_[i]], longest[i]);
    // A steady force then bends it by the 1.5th power of the way along it.
    const double share = longest[i] > 0 ? std::max(to_end[i] / longest[i], 1e-6) : 1;
    bones_[i].rate = settings_.rate * std::pow(share, -0.75);
  }
}

void SpringChain::Settle() {
  constexpr int kSteps = 600;
  Places still;
  still.reserve(bones_.size());
  double shortest = 1 / settings_.rate;
  for (const Bone& bone : bones_) {
    still.push_back(bone.animated);
    // Under a weak spring it falls as a pendulum does.
    const double length = (bone.animated.end - bone.animated.start).norm();
    if (length > 0 && !settings_.gravity.isZero(0))
      shortest = std::min(shortest, std::sqrt(length / settings_.gravity.norm()));
  }
  const double seconds = std::max(shortest, 0.05 / settings_.rate) / 4;
  for (Bone& bone : bones_) bone.step = OscillatorStep(bone.rate, 1, seconds);
  for (int i = 0; i < kSteps; ++i) {
    Step(still, 1, seconds);
    for (Bone& bone : bones_) bone.velocity *= 0.9;
  }
  for (Bone& bone : bones_) bone.velocity.setZero();
}

void SpringChain::Launch(const Places& next, double seconds) {
  for (size_t i = 0; i < bones_.size(); ++i)
    bones_[i].velocity += (next[i].end - bones_[i].animated.end) / seconds;
}

void SpringChain::Advance(const Places& next, double seconds) {
  // The springs are exact at any step. Short ones are for the bones' lengths and the floor.
  constexpr double kStepsInSecond = 960;
  const int steps = static_cast<int>(std::clamp(std::ceil(seconds * kStepsInSecond), 1.0, 128.0));
  for (Bone& bone : bones_)
    bone.step = OscillatorStep(bone.rate, settings_.damping, seconds / steps);
  for (int left = steps; left > 0; --left) Step(next, 1.0 / left, seconds / steps);
}

void SpringChain::Carry(const Places& animated, const Quaterniond& turn) {
  for (size_t i = 0; i < bones_.size(); ++i) {
    Bone& bone = bones_[i];
    bone.place = {animated[i].start + turn * (bone.place.start - bone.animated.start),
                  animated[i].end + turn * (bone.place.end - bone.animated.end)};
    bone.animated = animated[i];
    bone.velocity = turn * bone.velocity;
    bone.turn = turn * bone.turn * turn.conjugate();
  }
}

void SpringChain::Step(const Places& next, double share, double seconds) {
  for (size_t i = 0; i < bones_.size(); ++i) {
    Bone& bone = bones_[i];
    const Vector3d move = share * (next[i].end - bone.animated.end);
    const Vector3d sag = settings_.gravity / (bone.rate * bone.rate);
    const Vector3d stretch = bone.place.end - bone.animated.end - sag;
    const Vector3d speed = bone.velocity - move / seconds;
    bone.animated.start += share * (next[i].start - bone.animated.start);
    bone.animated.end += move;
    bone.place.end = bone.animated.end + sag + bone.step(0, 0) * stretch + bone.step(0, 1) * speed;
    bone.velocity = move / seconds + bone.step(1, 0) * stretch + bone.step(1, 1) * speed;

    const Vector3d old_start = std::exchange(bone.place.start, bone.animated.start);
    Quaterniond carried = Quaterniond::Identity();
    if (parents_[i] >= 0) {
      const Bone& parent = bones_[parents_[i]];
      carried = parent.turn;
      bone.place.start =
          parent.place.start + carried * (bone.animated.start - parent.animated.start);
    }
    Constrain(bone, (bone.place.start - old_start) / seconds);
    bone.turn = TurnBetween(carried * (bone.animated.end - bone.animated.start),
                            bone.place.end - bone.place.start) *
                carried;
  }
}

void SpringChain::Constrain(Bone& bone, const Vector3d& start_velocity) const {
  const Vector3d& up = settings_.up;
  const Vector3d animated = bone.animated.end - bone.animated.start;
  const double length = animated.norm();
  Vector3d way = (bone.place.end - bone.place.start).normalized();
  if (way.isZero(0)) way = animated.normalized();
  const double lowest =
      settings_.floor && length > 0 ? (*settings_.floor - bone.place.start.dot(up)) / length : -2;
  if (way.dot(up) < lowest) {
    const double rise = std::min(lowest, 1.0);
    const Vector3d level = way - way.dot(up) * up;
    way = rise * up + std::sqrt(std::max(1 - rise * rise, 0.0)) *
                          (level.norm() > 1e-9 ? level.normalized() : up.unitOrthogonal());
    bone.velocity -= std::min(bone.velocity.dot(up), 0.0) * up;
  }
  bone.place.end = bone.place.start + length * way;
  bone.velocity -= (bone.velocity - start_velocity).dot(way) * way;
}

}  // namespace pegbar::solve
