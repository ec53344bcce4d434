#include "server/solve/free_motion.h"

#include <algorithm>
#include <cmath>

#include "server/solve/rotation.h"

namespace pegbar::solve {
namespace {

using Eigen::Vector3d;

// When a speed comes to 0 under an acceleration against it.
double TimeToStop(double speed, double acceleration, double drag) {
  const double without_drag = -speed / acceleration;
  return drag > 0 ? std::log1p(drag * without_drag) / drag : without_drag;
}

void Fly(FreeParticle& particle, const Vector3d& acceleration, double seconds) {
  const Drift drift(particle.drag, seconds);
  particle.position += drift.Travel(particle.velocity, acceleration);
  particle.velocity = drift.Velocity(particle.velocity, acceleration);
}

// When it first comes down on the floor, if it does in that time.
std::optional<double> TimeOfImpact(const FreeParticle& particle, double seconds) {
  const Vector3d& up = particle.floor->up;
  const double height = std::max(particle.position.dot(up) - particle.floor->height, 0.0);
  const double speed = particle.velocity.dot(up);
  const double acceleration = particle.acceleration.dot(up);
  const auto is_beneath = [&](double time) {
    return height + Drift(particle.drag, time).Travel(speed, acceleration) < 0;
  };
  // Its speed changes sign at most once, so it sinks over one stretch of time.
  double early = 0;
  double late = seconds;
  if (speed * acceleration < 0)
    (speed > 0 ? early : late) = std::min(TimeToStop(speed, acceleration, particle.drag), seconds);
  if (!is_beneath(late)) return std::nullopt;
  for (int i = 0; i < 52; ++i) {
    const double middle = (early + late) / 2;
    (is_beneath(middle) ? late : early) = middle;
  }
  return late;
}

void Bounce(FreeParticle& particle, double bounce) {
  const BouncyFloor& floor = *particle.floor;
  particle.position += (floor.height - particle.position.dot(floor.up)) * floor.up;
  const double speed = std::max(-particle.velocity.dot(floor.up), 0.0);
  const Vector3d along = particle.velocity - particle.velocity.dot(floor.up) * floor.up;
  const double left = std::max(along.norm() - floor.friction * (1 + bounce) * speed, 0.0);
  particle.velocity = left * along.normalized() + bounce * speed * floor.up;
}

// Friction keeps its direction over each short step, which is exact on a straight line.
void Slide(FreeParticle& particle, double seconds) {
  constexpr int kSteps = 16;
  const Vector3d& up = particle.floor->up;
  const Vector3d push = particle.acceleration - particle.acceleration.dot(up) * up;
  const double grip = -particle.floor->friction * particle.acceleration.dot(up);
  for (int i = 0; i < kSteps; ++i) {
    double left = seconds / kSteps;
    if (const double speed = particle.velocity.norm(); speed > 0) {
      const Vector3d way = particle.velocity / speed;
      const double gain = push.dot(way) - grip;
      const double time = gain < 0 ? std::min(TimeToStop(speed, gain, particle.drag), left) : left;
      Fly(particle, push - grip * way, time);
      left -= time;
      if (left == 0) continue;
      if (push.norm() <= grip) particle.velocity.setZero();
    }
    if (push.norm() <= grip) return;
    Fly(particle, push - grip * push.normalized(), left);
  }
}

}  // namespace

Drift::Drift(double drag, double seconds) : decay_(std::exp(-drag * seconds)) {
  const double x = drag * seconds;
  const bool slight = x < 1e-4;
  by_velocity_ = seconds * (slight ? 1 - x / 2 + x * x / 6 : -std::expm1(-x) / x);
  by_acceleration_ =
      seconds * seconds * (slight ? 0.5 - x / 6 + x * x / 24 : (x + std::expm1(-x)) / (x * x));
}

void FreeParticle::Advance(double seconds) {
  // Bounces come ever faster, and it lies still once this many would fit in the step.
  constexpr int kMostBounces = 256;
  const double shortest_hop = seconds / kMostBounces;
  for (int count = 0; floor && seconds > 0; ++count) {
    const std::optional<double> impact = TimeOfImpact(*this, seconds);
    if (!impact) break;
    Fly(*this, acceleration, *impact);
    seconds -= *impact;
    const double weight = -acceleration.dot(floor->up);
    const double rebound = -floor->bounce * velocity.dot(floor->up);
    const bool rests = 2 * rebound < weight * shortest_hop || count > kMostBounces;
    Bounce(*this, rests ? 0 : floor->bounce);
    if (!rests) continue;
    if (weight > 0) return Slide(*this, seconds);
    break;
  }
  Fly(*this, acceleration, seconds);
}

void FreeSpin::Advance(double seconds) {
  // Two terms of the Magnus series, of which the first is exact about one axis.
  const int steps = velocity.cross(acceleration).isZero(0) ? 1 : 16;
  const double step = seconds / steps;
  const Drift drift(drag, step);
  for (int i = 0; i < steps; ++i) {
    const Vector3d next = drift.Velocity(velocity, acceleration);
    const Vector3d turn =
        drift.Travel(velocity, acceleration) + step * step / 12 * next.cross(velocity);
    rotation = (FromRotationVector(turn) * rotation).normalized();
    velocity = next;
  }
}

}  // namespace pegbar::solve
