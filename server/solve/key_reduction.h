#ifndef PEGBAR_SERVER_SOLVE_KEY_REDUCTION_H_
#define PEGBAR_SERVER_SOLVE_KEY_REDUCTION_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "server/solve/curve_fit.h"
#include "server/solve/kinematics.h"

// Fits all the curves of a hierarchy at once, so that their errors together move no point of it
// further than a tolerance.

namespace pegbar::solve {

// The points by which a hierarchy's error is measured: each joint, its tip, and one on each of its
// axes, at a distance in world space.
class SkinPoints {
 public:
  SkinPoints(const Hierarchy& hierarchy, double distance);

  int size() const { return starts_.back(); }
  // A joint's are from its first, which is the joint itself, up to the next joint's.
  int FirstOf(int joint) const { return starts_[joint]; }
  // Where world matrices put the points that `original` ones have at the distance.
  Eigen::Matrix3Xd Place(std::span<const Eigen::Affine3d> world,
                         std::span<const Eigen::Affine3d> original) const;

 private:
  const Hierarchy& hierarchy_;
  double distance_;
  std::vector<int> starts_;
};

// One number over time.
struct CurveToFit {
  enum class Effect : uint8_t { kNone, kMoves, kTurns, kScales };

  Eigen::ArrayXd values;
  // The samples of its first and last key, and those where it probably needs one.
  int first = 0;
  int last = 0;
  std::vector<int> likely;

  Effect effect = Effect::kNone;
  int joint = 0;
  int axis = 0;  // That it moves or scales along.
  // If it turns: by how much for each unit of it, about the joint's own axes, on each sample.
  Eigen::Matrix3Xf turn;
  double influence = 1;
  // It stays this near its values, whatever its effect.
  double most_error = 0;
};

struct Reduction {
  const Hierarchy& hierarchy;
  // As for FittedCurve, with a pose for each time.
  std::span<const double> times;
  std::span<const int> stops;
  std::span<const Pose> poses;
  double tolerance = 0;
  double skin_distance = 0;
  // Is told the share that is done, and returns false to give up.
  std::function<bool(double)> go_on;
};

// The keys of each curve, or nothing if it gave up. The errors are worked out to first order, and
// on the samples only.
std::optional<std::vector<std::vector<FitKey>>> Reduce(const Reduction& reduction,
                                                       std::span<const CurveToFit> curves);

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_KEY_REDUCTION_H_
