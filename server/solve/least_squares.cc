#include "server/solve/least_squares.h"

#include <cmath>
#include <limits>
#include <span>

namespace pegbar::solve {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kPenaltyGrowth = 6;
constexpr double kMaxPenalty = 100;
constexpr int kMaxRounds = 40;
// Rounds in a row that bring the constraints no nearer, after which they are
// taken to conflict.
constexpr int kMaxIdleRounds = 6;
// Costs are scaled to be about 1, so this much is nothing.
constexpr double kNoCost = 1e-3;

}  // namespace

Terms::Terms(int size, int width) : curvature_(size, width), gradient_(size) {
  slope_.values_.resize(size);
  slope_.first_ = size;
}

double Terms::Weigh(double value, const Constraint& constraint, bool one_sided) {
  if (next_ == shifts_.size()) shifts_.push_back(0);
  double& shift = shifts_[next_++];
  const double shifted = one_sided ? std::min(value + shift, 0.0) : value + shift;
  penalties_ += WeightOf(constraint) * shifted * shifted;
  if (pass_ != Pass::kMultipliers) return shifted;
  Miss miss{constraint, one_sided ? std::max(-value, 0.0) : std::abs(value)};
  if (std::isnan(value)) miss.amount = kInfinity;
  Miss& worst = misses_.try_emplace({constraint.demand, constraint.index}, miss).first->second;
  if (miss.InTolerances() > worst.InTolerances()) worst = miss;
  largest_shift_change_ = std::max({largest_shift_change_, miss.InTolerances(),
                                    std::abs(shifted - shift) / constraint.tolerance});
  return shift = shifted;
}

void Terms::TakeSlope(double value, double weight) {
  if (slope_.end_ == 0) return;
  const std::span values(slope_.values_.data() + slope_.first_, slope_.end_ - slope_.first_);
  curvature_.AddOuterProduct(slope_.first_, values, weight);
  for (int i = 0; i < std::ssize(values); ++i)
    gradient_[slope_.first_ + i] += weight * value * std::exchange(values[i], 0);
  slope_.first_ = static_cast<int>(slope_.values_.size());
  slope_.end_ = 0;
}

class Minimizer {
 public:
  Minimizer(const LeastSquares& problem, const MinimizeOptions& options, Eigen::VectorXd& unknowns)
      : problem_(problem),
        options_(options),
        unknowns_(unknowns),
        terms_(static_cast<int>(unknowns.size()), problem.width) {
    minimum_.first_penalty = terms_.penalty_ = options.penalty;
  }

  Minimum Run() && {
    double last_error = kInfinity;
    double last_penalties = 0;
    for (int round = 0, idle = 0; round < kMaxRounds && idle < kMaxIdleRounds; ++round) {
      Descend();
      const double error = UpdateMultipliers();
      if (minimum_.stopped || !std::isfinite(error)) break;
      if (error <= options_.slack) {
        if (minimum_.settled) break;
      } else if (error > last_error / 4) {
        RaisePenalty();
      }
      // A penalty that is still small beside the cost has not been tried yet.
      const bool presses = last_penalties > minimum_.cost + kNoCost;
      idle = presses && error > options_.slack && error > 0.9 * last_error ? idle + 1 : 0;
      last_error = error;
      last_penalties = terms_.penalties_;
    }
    return std::move(minimum_);
  }

 private:
  using Pass = Terms::Pass;

  // The cost and the penalties.
  double Evaluate(const Eigen::VectorXd& unknowns, Pass pass) {
    terms_.pass_ = pass;
    terms_.cost_ = terms_.penalties_ = 0;
    terms_.next_ = 0;
    problem_.evaluate(unknowns, terms_);
    const double merit = terms_.cost_ + terms_.penalties_;
    return std::isnan(merit) ? kInfinity : merit;
  }

  void Descend() {
    minimum_.settled = false;
    double first_merit = 0;
    for (int i = 0; i < options_.steps_in_round && !minimum_.settled; ++i) {
      minimum_.stopped = options_.keep_going && !options_.keep_going(minimum_.steps);
      if (minimum_.stopped) return;
      ++minimum_.steps;
      terms_.curvature_.Clear();
      terms_.gradient_.setZero();
      const double merit = Evaluate(unknowns_, Pass::kSlopes);
      const double worthwhile = options_.precision * (merit + kNoCost);
      if (i == 0) first_merit = merit;
      terms_.curvature_.AddToDiagonal(damping_);
      terms_.curvature_.Factor();
      const Eigen::VectorXd step = terms_.curvature_.Solve(-terms_.gradient_);
      const double promise = -terms_.gradient_.dot(step);
      minimum_.settled = promise <= worthwhile;
      const double share = SearchAlong(step, merit, promise);
      // On an obstacle's edge the slope jumps, so steps go on promising what none can gain.
      minimum_.settled |= i + 1 == options_.steps_in_round && first_merit - merit <= worthwhile;
      if (share > 0) unknowns_ += share * step;
      if (share == 1) {
        damping_ = damping_ > options_.damping ? damping_ / 4 : 0;
      } else if (share < 0.3 && !minimum_.settled) {
        damping_ = std::max(4 * damping_, options_.damping);
      }
    }
  }

  // The share of a step to take.
  double SearchAlong(const Eigen::VectorXd& step, double merit, double promise) {
    constexpr double kShortest = 1e-6;
    const auto at = [&](double share) { return Evaluate(unknowns_ + share * step, Pass::kValue); };
    double share = 1;
    double lowest = at(share);
    while (lowest > merit - 0.1 * share * promise) {
      if (minimum_.settled || share < kShortest) return 0;
      lowest = at(share /= 2);
    }
    if (share == 1) return share;
    // An inequality is in the way. The next step sees it only if this one goes
    // right up to it.
    double reach = share / 2;
    for (int i = 0; i < 4; ++i, reach /= 2) {
      if (const double further = at(share + reach); further < lowest) {
        lowest = further;
        share += reach;
      }
    }
    return share;
  }

  // Returns how far the constraints and their multipliers are from agreeing, in
  // tolerances.
  double UpdateMultipliers() {
    terms_.misses_.clear();
    terms_.largest_shift_change_ = 0;
    const double merit = Evaluate(unknowns_, Pass::kMultipliers);
    minimum_.cost = terms_.cost_;
    minimum_.misses.clear();
    minimum_.met = std::isfinite(merit) && !minimum_.stopped;
    for (const auto& [key, miss] : terms_.misses_) {
      minimum_.misses.push_back(miss);
      minimum_.met &= miss.InTolerances() <= options_.slack;
    }
    return terms_.largest_shift_change_;
  }

  void RaisePenalty() {
    if (terms_.penalty_ >= kMaxPenalty) return;
    terms_.penalty_ *= kPenaltyGrowth;
    for (double& shift : terms_.shifts_) shift /= kPenaltyGrowth;
  }

  const LeastSquares& problem_;
  const MinimizeOptions& options_;
  Eigen::VectorXd& unknowns_;
  Terms terms_;
  double damping_ = 0;
  Minimum minimum_;
};

Minimum Minimize(const LeastSquares& problem, const MinimizeOptions& options,
                 Eigen::VectorXd& unknowns) {
  return Minimizer(problem, options, unknowns).Run();
}

}  // namespace pegbar::solve
