#include "server/tools/visible_solver.h"

#include <Eigen/SVD>
#include <algorithm>
#include <cmath>

#include "server/model/error.h"

namespace pegbar::tools {
namespace {

using Eigen::VectorXd;
using Shape = Unknown::Shape;

constexpr double kExact = 2e-7;
constexpr int kMaxRounds = 24;
constexpr int kMaxHalvings = 6;
constexpr double kLargest = 1e30;

bool IsDiagonal(Shape shape) { return shape == Shape::kApart || shape == Shape::kScale; }
double Size(const VectorXd& miss) { return miss.lpNorm<Eigen::Infinity>(); }

// Newton's method on one unknown.
struct Search {
  Unknown* unknown;
  bool active = true;
  bool by_factors = false;  // Steps multiply the numbers, as suits a power.
  VectorXd at;
  VectorXd miss;
  Eigen::MatrixXd slopes;  // Or one column of the diagonal.
  VectorXd step;
  VectorXd best;
  double best_miss = HUGE_VAL;

  void Try(const VectorXd& change) const {
    VectorXd value =
        by_factors ? VectorXd(at.array() * change.array().exp()) : VectorXd(at + change);
    if (unknown->shape == Shape::kQuaternion) value.normalize();
    if (!value.allFinite()) value = at;
    unknown->value = value.cwiseMax(-kLargest).cwiseMin(kLargest).cast<float>().cast<double>();
  }

  // Powers of two, which add no rounding. Straight lines take long ones, to rise above the noise.
  VectorXd Nudges(const VectorXd& value) const {
    if (by_factors) return VectorXd::Constant(value.size(), 1.0 / 16);
    if (unknown->shape >= Shape::kAngles) return VectorXd::Constant(value.size(), 1.0 / 256);
    return value.unaryExpr(
        [](double x) { return std::exp2(std::ceil(std::log2(std::max(std::abs(x), 4.0)))); });
  }

  void Accept(const VectorXd& new_miss) {
    at = unknown->value;
    miss = new_miss;
    if (Size(miss) < best_miss) best = at;
    best_miss = std::min(best_miss, Size(miss));
    active = Size(miss) > kExact;
  }

  void FindStep() {
    if (IsDiagonal(unknown->shape)) {
      step = (slopes.col(0).array() == 0).select(0, -miss.array() / slopes.col(0).array());
    } else {
      Eigen::JacobiSVD<Eigen::MatrixXd> svd(slopes, Eigen::ComputeThinU | Eigen::ComputeThinV);
      step = -svd.setThreshold(unknown->shape == Shape::kCoupled ? 1e-6 : 1e-3).solve(miss);
    }
    if (unknown->shape == Shape::kQuaternion) step -= at * at.dot(step);
    const double longest = by_factors ? 4 : unknown->shape == Shape::kQuaternion ? 0.7 : HUGE_VAL;
    if (Size(step) > longest) step *= longest / Size(step);
  }
};

class Solver {
 public:
  Solver(std::span<Unknown> unknowns, const TryValues& try_values) : try_values_(try_values) {
    for (Unknown& unknown : unknowns) searches_.push_back({&unknown});
  }

  absl::Status Run() {
    size_t attempts = 0;
    for (const Search& search : searches_)
      attempts = std::max(attempts, search.unknown->guesses.size());
    for (size_t attempt = 0; attempt < attempts && Start(attempt); ++attempt) {
      ASSIGN_OR_RETURN(const std::vector<VectorXd> misses, try_values_());
      ForActive([&](Search& search, size_t i) { search.Accept(misses[i]); });
      if (attempt == 0) RETURN_IF_ERROR(FindEffects());
      for (int round = 0; round < kMaxRounds && AnyActive(); ++round) {
        RETURN_IF_ERROR(FindSteps());
        RETURN_IF_ERROR(TakeSteps());
      }
    }
    return Polish();
  }

 private:
  template <typename Visit>
  void ForActive(const Visit& visit) {
    for (size_t i = 0; i < searches_.size(); ++i) {
      if (searches_[i].active) visit(searches_[i], i);
    }
  }

  bool AnyActive() const { return std::ranges::any_of(searches_, &Search::active); }

  bool Start(size_t attempt) {
    for (Search& search : searches_) {
      const Unknown& unknown = *search.unknown;
      search.active = attempt < unknown.guesses.size() &&
                      search.best_miss > kVisibleTolerance / 4 &&
                      (attempt == 0 || unknown.has_effect);
      if (!search.active) continue;
      search.by_factors = unknown.shape == Shape::kScale && attempt > 0;
      search.at = unknown.guesses[attempt];
      search.Try(VectorXd::Zero(search.at.size()));
    }
    return AnyActive();
  }

  absl::Status FindEffects() {
    for (const Search& search : searches_) {
      const Eigen::Index size = search.at.size();
      const double reach = search.unknown->shape >= Shape::kAngles ? 16 : 1;
      search.Try(
          search.Nudges(search.at).cwiseProduct(VectorXd::LinSpaced(size, reach, 3 * reach)));
    }
    ASSIGN_OR_RETURN(const std::vector<VectorXd> misses, try_values_());
    for (size_t i = 0; i < searches_.size(); ++i) {
      Search& search = searches_[i];
      search.unknown->has_effect = misses[i] != search.miss;
      search.unknown->value = search.at;
      search.active &= search.unknown->has_effect;
    }
    return absl::OkStatus();
  }

  absl::Status FindSteps() {
    Eigen::Index columns = 0;
    ForActive([&](Search& search, size_t) {
      search.slopes.resize(search.miss.size(),
                           IsDiagonal(search.unknown->shape) ? 1 : search.at.size());
      columns = std::max(columns, search.slopes.cols());
    });
    for (Eigen::Index column = 0; column < columns; ++column) {
      ForActive([&](Search& search, size_t) {
        if (column >= search.slopes.cols()) return;
        search.step = search.Nudges(search.at);
        if (!IsDiagonal(search.unknown->shape))
          search.step = search.step[column] * VectorXd::Unit(search.at.size(), column);
        search.Try(search.step);
      });
      ASSIGN_OR_RETURN(const std::vector<VectorXd> misses, try_values_());
      ForActive([&](Search& search, size_t i) {
        if (column >= search.slopes.cols()) return;
        const VectorXd rise = misses[i] - search.miss;
        search.slopes.col(column) = IsDiagonal(search.unknown->shape)
                                        ? VectorXd(rise.cwiseQuotient(search.step))
                                        : VectorXd(rise / search.step[column]);
      });
    }
    ForActive([](Search& search, size_t) {
      // Along a unit quaternion itself, all that shows is the curvature of the others.
      if (search.unknown->shape == Shape::kQuaternion)
        search.slopes -= search.slopes * search.at * search.at.transpose();
      search.FindStep();
    });
    return absl::OkStatus();
  }

  // Halves each step until it helps. A search ends if it never does.
  absl::Status TakeSteps() {
    std::vector<size_t> waiting;
    ForActive([&](Search&, size_t i) { waiting.push_back(i); });
    for (int halvings = 0; halvings < kMaxHalvings && !waiting.empty(); ++halvings) {
      for (const size_t i : waiting) searches_[i].Try(std::exp2(-halvings) * searches_[i].step);
      ASSIGN_OR_RETURN(const std::vector<VectorXd> misses, try_values_());
      std::erase_if(waiting, [&](size_t i) {
        Search& search = searches_[i];
        if (misses[i].norm() < search.miss.norm()) {
          search.Accept(misses[i]);
          return true;
        }
        search.unknown->value = search.at;
        search.active = halvings + 1 < kMaxHalvings && Size(search.miss) > kVisibleTolerance / 4;
        return !search.active;
      });
    }
    return absl::OkStatus();
  }

  // Prefers round numbers where they do as well, and judges all the values together.
  absl::Status Polish() {
    for (const Search& search : searches_) {
      if (search.best_miss == 0 &&
          search.best == search.unknown->guesses.front().cast<float>().cast<double>()) {
        search.unknown->value = search.best;
        continue;
      }
      search.unknown->value =
          ((search.best * 1e4).array().round() / 1e4).cast<float>().cast<double>();
    }
    ASSIGN_OR_RETURN(std::vector<VectorXd> misses, try_values_());
    for (size_t i = 0; i < searches_.size(); ++i) {
      const Search& search = searches_[i];
      if (Size(misses[i]) > search.best_miss) search.unknown->value = search.best;
    }
    ASSIGN_OR_RETURN(misses, try_values_());
    for (size_t i = 0; i < searches_.size(); ++i)
      searches_[i].unknown->solved = Size(misses[i]) <= kVisibleTolerance;
    return absl::OkStatus();
  }

  const TryValues& try_values_;
  std::vector<Search> searches_;
};

}  // namespace

absl::Status Solve(std::span<Unknown> unknowns, const TryValues& try_values) {
  return unknowns.empty() ? absl::OkStatus() : Solver(unknowns, try_values).Run();
}

}  // namespace pegbar::tools
