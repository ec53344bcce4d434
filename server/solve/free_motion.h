#ifndef PEGBAR_SERVER_SOLVE_FREE_MOTION_H_
#define PEGBAR_SERVER_SOLVE_FREE_MOTION_H_

#include <Eigen/Geometry>
#include <optional>

// Motion from initial conditions under v′ = acceleration − drag · v. Flight and bounces are in
// closed form, so they do not depend on the length of a step.

namespace pegbar::solve {

// What some seconds do. It serves numbers and vectors alike.
class Drift {
 public:
  Drift(double drag, double seconds);

  template <typename Value>
  Value Travel(const Value& velocity, const Value& acceleration) const {
    return by_velocity_ * velocity + by_acceleration_ * acceleration;
  }
  template <typename Value>
  Value Velocity(const Value& velocity, const Value& acceleration) const {
    return decay_ * velocity + by_velocity_ * acceleration;
  }

 private:
  double decay_;
  double by_velocity_;
  double by_acceleration_;
};

struct BouncyFloor {
  Eigen::Vector3d up = Eigen::Vector3d::UnitY();
  double height = 0;
  double bounce = 0;    // The share of its speed with which a particle leaves.
  double friction = 0;  // Coulomb's coefficient, in bounces and while it slides.
};

struct FreeParticle {
  Eigen::Vector3d position = Eigen::Vector3d::Zero();  // Not beneath the floor.
  Eigen::Vector3d velocity = Eigen::Vector3d::Zero();
  Eigen::Vector3d acceleration = Eigen::Vector3d::Zero();
  double drag = 0;
  std::optional<BouncyFloor> floor;

  void Advance(double seconds);
};

// Velocity and acceleration are about fixed axes.
struct FreeSpin {
  Eigen::Quaterniond rotation = Eigen::Quaterniond::Identity();
  Eigen::Vector3d velocity = Eigen::Vector3d::Zero();
  Eigen::Vector3d acceleration = Eigen::Vector3d::Zero();
  double drag = 0;

  void Advance(double seconds);
};

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_FREE_MOTION_H_
