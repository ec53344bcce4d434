#ifndef PEGBAR_SERVER_SOLVE_SPRING_CHAIN_H_
#define PEGBAR_SERVER_SOLVE_SPRING_CHAIN_H_

#include <Eigen/Geometry>
#include <optional>
#include <vector>

// Bones of fixed length, whose ends hang on springs from where their animation has them.

namespace pegbar::solve {

// The exact step of y″ + 2 · damping · rate · y′ + rate² · y = 0, as a matrix on (y, y′).
Eigen::Matrix2d OscillatorStep(double rate, double damping, double seconds);

// In the world.
struct BonePlace {
  Eigen::Vector3d start;
  Eigen::Vector3d end;
};

struct SpringSettings {
  // In radians a second, at the end of a chain. Springs nearer its root are stiffer, so that it
  // bends as a beam does, and alike however many bones it has.
  double rate = 1;
  double damping = 0;  // Of the motion relative to the animation.
  Eigen::Vector3d gravity = Eigen::Vector3d::Zero();
  Eigen::Vector3d up = Eigen::Vector3d::UnitY();
  std::optional<double> floor;
};

class SpringChain {
 public:
  using Places = std::vector<BonePlace>;

  // Parents come first, and are -1 for a root. It starts still, and as it is animated.
  SpringChain(std::vector<int> parents, const Places& animated, SpringSettings settings);

  // Lets it come to rest under gravity.
  void Settle();
  // Adds the velocity with which the animation leaves for `next`.
  void Launch(const Places& next, double seconds);
  // The animation moves straight to `next`.
  void Advance(const Places& next, double seconds);
  // Goes on from another place of the animation, which differs by a move and this turn.
  void Carry(const Places& animated, const Eigen::Quaterniond& turn);

  // In the world, from the bone's animation to where it is.
  const Eigen::Quaterniond& TurnOf(int bone) const { return bones_[bone].turn; }

 private:
  struct Bone {
    BonePlace animated;
    BonePlace place;
    Eigen::Vector3d velocity = Eigen::Vector3d::Zero();  // Of its end.
    Eigen::Quaterniond turn = Eigen::Quaterniond::Identity();
    double rate = 0;
    Eigen::Matrix2d step = Eigen::Matrix2d::Identity();
  };

  void Step(const Places& next, double share, double seconds);
  void Constrain(Bone& bone, const Eigen::Vector3d& start_velocity) const;

  std::vector<int> parents_;
  SpringSettings settings_;
  std::vector<Bone> bones_;
};

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_SPRING_CHAIN_H_
