#ifndef PEGBAR_SERVER_SOLVE_LEAST_SQUARES_H_
#define PEGBAR_SERVER_SOLVE_LEAST_SQUARES_H_

#include <Eigen/Core>
#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "server/solve/band_matrix.h"

// Minimises a sum of squares under equalities and inequalities, where each term depends on a few
// neighbouring unknowns. It takes Gauss-Newton steps on an augmented Lagrangian.

namespace pegbar::solve {

// What a constraint is for. Those that an animator asks for come first.
enum class Demand : uint8_t {
  kForce,
  kObstacle,
  kPosition,
  kVelocity,
  kFloor,
  kPlanted,
  kFreeFall,
  kSpin,
  kNoPull,
  kJointLimit,
};

struct Constraint {
  Demand demand;
  int index;         // Which obstacle, waypoint, joint or flight.
  double time;       // In seconds.
  double tolerance;  // It is met when it is off by no more than this.
};

// Where one demand on one thing is furthest from being met.
struct Miss {
  Constraint constraint;
  double amount = 0;

  double InTolerances() const { return amount / constraint.tolerance; }
};

// The derivatives of one term.
class Slope {
 public:
  void Add(int unknown, double value) {
    values_[unknown] += value;
    first_ = std::min(first_, unknown);
    end_ = std::max(end_, unknown + 1);
  }

 private:
  friend class Terms;

  std::vector<double> values_;
  int first_ = 0;
  int end_ = 0;
};

// Takes a problem's terms. Each comes with a function that fills in its Slope, which is called only
// if that is needed. The constraints must come in the same order each time.
class Terms {
 public:
  // Adds value² to the cost.
  template <typename Fill>
  void Cost(double value, const Fill& fill) {
    cost_ += value * value;
    Pull(value, 1, fill);
  }

  template <typename Fill>
  void Zero(double value, const Constraint& constraint, const Fill& fill) {
    Pull(Weigh(value, constraint, /*one_sided=*/false), WeightOf(constraint), fill);
  }

  // Returns how hard it pushes, which is 0 if it is slack.
  template <typename Fill>
  double NotNegative(double value, const Constraint& constraint, const Fill& fill) {
    const double shifted = Weigh(value, constraint, /*one_sided=*/true);
    if (shifted == 0) return 0;
    Pull(shifted, WeightOf(constraint), fill);
    return -shifted * WeightOf(constraint);
  }

  // Tells of curvature that first derivatives do not show, which only speeds the solve.
  template <typename Fill>
  void Stiffen(double weight, const Fill& fill) {
    Pull(0, weight, fill);
  }

 private:
  friend class Minimizer;

  enum class Pass : uint8_t { kValue, kSlopes, kMultipliers };

  Terms(int size, int width);

  template <typename Fill>
  void Pull(double value, double weight, const Fill& fill) {
    if (pass_ != Pass::kSlopes) return;
    fill(slope_);
    TakeSlope(value, weight);
  }

  double WeightOf(const Constraint& constraint) const {
    return penalty_ / (constraint.tolerance * constraint.tolerance);
  }
  double Weigh(double value, const Constraint& constraint, bool one_sided);
  void TakeSlope(double value, double weight);

  Pass pass_ = Pass::kValue;
  double penalty_ = 0;
  double cost_ = 0;
  double penalties_ = 0;
  size_t next_ = 0;
  std::vector<double> shifts_;  // Each constraint's multiplier over its weight.
  double largest_shift_change_ = 0;
  std::map<std::pair<Demand, int>, Miss> misses_;
  Slope slope_;
  BandMatrix curvature_;
  Eigen::VectorXd gradient_;
};

struct LeastSquares {
  // No term depends on unknowns that are this far apart.
  int width = 0;
  std::function<void(const Eigen::VectorXd&, Terms&)> evaluate;
};

// Called before each step with the count of steps so far. False stops the solve.
using KeepGoing = std::function<bool(int)>;

struct MinimizeOptions {
  // What a miss of one tolerance costs at first. It rises until the constraints are met.
  double penalty = 1e-6;
  // A step that promises less than this share of the cost is not worth taking.
  double precision = 1e-6;
  // Between two updates of the multipliers.
  int steps_in_round = 20;
  // It stops at so many tolerances.
  double slack = 1;
  // Where a step goes too far, at least this is added to the diagonal.
  double damping = 1e-6;
  KeepGoing keep_going;
};

struct Minimum {
  bool met = false;      // Every constraint is within the slack.
  bool settled = false;  // No step would lower the cost.
  bool stopped = false;  // By `keep_going`.
  int steps = 0;
  double cost = 0;
  double first_penalty = 0;  // As the options had it.
  std::vector<Miss> misses;  // By demand and index, met or not.
  // The obstacles that lay in the way of a solution without them.
  std::vector<int> obstacles_in_the_way;
};

// Starts from `unknowns`, and leaves the best that it finds there.
Minimum Minimize(const LeastSquares& problem, const MinimizeOptions& options,
                 Eigen::VectorXd& unknowns);

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_LEAST_SQUARES_H_
