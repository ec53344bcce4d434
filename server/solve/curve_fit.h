#ifndef PEGBAR_SERVER_SOLVE_CURVE_FIT_H_
#define PEGBAR_SERVER_SOLVE_CURVE_FIT_H_

#include <Eigen/Core>
#include <list>
#include <optional>
#include <span>
#include <vector>

// Fits a cubic curve with few keys to samples of one number.

namespace pegbar::solve {

// Between two samples that are nearer than this, the value may jump.
inline constexpr double kJumpTime = 0.0015;

// Where a curve may pass, on each sample.
struct Corridor {
  Eigen::ArrayXd middle;
  Eigen::ArrayXd half_width;  // Above 0.
};

// As a Bézier key whose handles reach a third of the way to its neighbours.
struct FitKey {
  int sample = 0;
  double value = 0;
  double slope_in = 0;
  double slope_out = 0;
  bool smooth = false;   // The two slopes are one.
  bool holds = false;    // Until the next key.
  bool pinned = false;   // It is an end or beside a jump, and keeps its value.
  bool settled = false;  // It could not be taken out, and nothing near it has changed since.
};

class FittedCurve {
 public:
  // Follows the corridor's middle from the first of `stops` to the last. They are the samples on
  // which a key may be. Between two of `likely`, it has no key if it needs none. All three are
  // ascending, and the times must outlive this.
  FittedCurve(std::span<const double> times, std::span<const int> stops,
              std::span<const int> likely, const Corridor& corridor);

  // Takes out keys while the curve can stay within the corridor.
  void Thin(const Corridor& corridor);
  // Likewise makes corners smooth.
  void Unbreak(const Corridor& corridor);

  int size() const { return static_cast<int>(keys_.size()); }
  // Sets those from its first key to its last.
  void Evaluate(Eigen::ArrayXd& values) const;
  std::vector<FitKey> Keys() const;

 private:
  using Position = std::list<FitKey>::iterator;

  void AddSpan(int last, const Corridor& corridor);
  bool Replace(Position first, Position last, std::optional<int> between, const Corridor& corridor);
  std::optional<Position> TakeOut(Position key, const Corridor& corridor);

  std::span<const double> times_;
  std::vector<int> stops_;
  std::list<FitKey> keys_;
};

}  // namespace pegbar::solve

#endif  // PEGBAR_SERVER_SOLVE_CURVE_FIT_H_
