#include "server/solve/curve_fit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <utility>

namespace pegbar::solve {
namespace {

// In samples. Without a bound, a segment that grew a key at a time would take quadratic time.
constexpr int kLongestSegment = 4096;
constexpr int kMostKeys = 5;
constexpr int kMostUnknowns = 11;
constexpr int kFixed = -1;

// What a segment's first value and slope, and its last, count for at a time within it.
Eigen::Vector4d Basis(double into, double length) {
  const double x = into / length;
  const double rise = x * x * (3 - 2 * x);
  return {1 - rise, into * (1 - x) * (1 - x), rise, into * x * (x - 1)};
}

Eigen::Vector4d Numbers(const FitKey& from, const FitKey& to) {
  return {from.value, from.slope_out, to.value, to.slope_in};
}

// Least squares for a few keys in a row. The outer two keep their values, and unless they are
// corners their slopes.
class LocalFit {
 public:
  LocalFit(std::span<const double> times, const Corridor& corridor, std::span<FitKey> keys)
      : times_(times), corridor_(corridor), keys_(keys) {
    for (size_t k = 0; k < keys.size(); ++k) {
      Unknowns& each = unknowns_[k];
      if (k > 0 && k + 1 < keys.size()) {
        each.value = count_++;
        each.slope_in = count_++;
        each.slope_out = keys[k].smooth ? each.slope_in : count_++;
      } else if (!keys[k].smooth) {
        (k == 0 ? each.slope_out : each.slope_in) = count_++;
      }
    }
  }

  // Whether it ends within the corridor. A near miss is tried again with more weight where it is
  // worst, which leads towards the least largest error.
  bool Run() {
    constexpr std::array kWorthAnother = {1.7, 1.25, 1.0};
    static thread_local std::vector<double> weights;
    weights.resize(keys_.back().sample - first());
    for (size_t i = 0; i < weights.size(); ++i) {
      const double width = corridor_.half_width[first() + static_cast<int>(i)];
      weights[i] = 1 / (width * width);
    }
    for (const double worth_another : kWorthAnother) {
      if (!Solve(weights)) return false;
      const double worst = Reweigh(weights, worth_another);
      if (worst <= 1 || worst > worth_another) return worst <= 1;
    }
    return false;
  }

 private:
  struct Unknowns {
    int value = kFixed;
    int slope_in = kFixed;
    int slope_out = kFixed;
  };
  // The normal equations, each with its right side last.
  using Equations = std::array<std::array<double, kMostUnknowns + 1>, kMostUnknowns>;

  int first() const { return keys_.front().sample; }

  void AddSegment(size_t k, std::span<const double> weights, Equations& equations) const {
    const FitKey& from = keys_[k];
    const FitKey& to = keys_[k + 1];
    const Eigen::Vector4d numbers = Numbers(from, to);
    const double length = times_[to.sample] - times_[from.sample];
    Eigen::Matrix4d products = Eigen::Matrix4d::Zero();
    Eigen::Vector4d right = Eigen::Vector4d::Zero();
    for (int i = from.sample; i < to.sample; ++i) {
      const Eigen::Vector4d basis = Basis(times_[i] - times_[from.sample], length);
      const Eigen::Vector4d weighted = weights[i - first()] * basis;
      products.noalias() += weighted * basis.transpose();
      right += weighted * (corridor_.middle[i] - basis.dot(numbers));
    }
    const std::array at = {unknowns_[k].value, unknowns_[k].slope_out, unknowns_[k + 1].value,
                           unknowns_[k + 1].slope_in};
    for (int row = 0; row < 4; ++row) {
      if (at[row] == kFixed) continue;
      equations[at[row]][count_] += right[row];
      for (int column = 0; column < 4; ++column) {
        if (at[column] != kFixed) equations[at[row]][at[column]] += products(row, column);
      }
    }
  }

  // The unknowns are the changes to the keys.
  bool Solve(std::span<const double> weights) {
    Equations equations{};
    for (size_t k = 0; k + 1 < keys_.size(); ++k) AddSegment(k, weights, equations);
    // What too few samples leave open stays as it is.
    for (int i = 0; i < count_; ++i) equations[i][i] += 1e-9 * equations[i][i] + 1e-100;
    for (int pivot = 0; pivot < count_; ++pivot) {
      for (int row = pivot + 1; row < count_; ++row) {
        if (equations[row][pivot] == 0) continue;
        const double factor = equations[row][pivot] / equations[pivot][pivot];
        for (int c = pivot; c <= count_; ++c) equations[row][c] -= factor * equations[pivot][c];
      }
    }
    std::array<double, kMostUnknowns> changes{};
    for (int row = count_ - 1; row >= 0; --row) {
      double left = equations[row][count_];
      for (int c = row + 1; c < count_; ++c) left -= equations[row][c] * changes[c];
      changes[row] = left / equations[row][row];
      if (!std::isfinite(changes[row])) return false;
    }
    for (size_t k = 0; k < keys_.size(); ++k) {
      const Unknowns& each = unknowns_[k];
      FitKey& key = keys_[k];
      if (each.value != kFixed) key.value = static_cast<float>(key.value + changes[each.value]);
      if (each.slope_in != kFixed) key.slope_in += changes[each.slope_in];
      if (each.slope_out != kFixed) key.slope_out += changes[each.slope_out];
    }
    return true;
  }

  // Returns the largest error as a share of the corridor, or the first that is above `hopeless`.
  double Reweigh(std::span<double> weights, double hopeless) const {
    double worst = 0;
    for (size_t k = 0; k + 1 < keys_.size(); ++k) {
      const int start = keys_[k].sample;
      const Eigen::Vector4d numbers = Numbers(keys_[k], keys_[k + 1]);
      const double length = times_[keys_[k + 1].sample] - times_[start];
      for (int i = std::max(start, first() + 1); i < keys_[k + 1].sample; ++i) {
        const double value = Basis(times_[i] - times_[start], length).dot(numbers);
        const double share = std::abs(value - corridor_.middle[i]) / corridor_.half_width[i];
        if (share > hopeless) return share;
        worst = std::max(worst, share);
        weights[i - first()] *= 0.1 + share * share;
      }
    }
    return worst;
  }

  std::span<const double> times_;
  const Corridor& corridor_;
  std::span<FitKey> keys_;
  std::array<Unknowns, kMostKeys> unknowns_;
  int count_ = 0;
};

// Whether the value changes from a sample to the next by more than its speed explains.
bool JumpsAfter(std::span<const double> times, const Corridor& corridor, int sample) {
  const auto length = [&](int i) { return times[i + 1] - times[i]; };
  const auto change = [&](int i) { return std::abs(corridor.middle[i + 1] - corridor.middle[i]); };
  if (length(sample) >= kJumpTime) return false;
  double speed = 0;
  for (const int beside : {sample - 1, sample + 1}) {
    if (beside >= 0 && beside + 1 < std::ssize(times) && length(beside) >= kJumpTime)
      speed = std::max(speed, change(beside) / length(beside));
  }
  return change(sample) > corridor.half_width[sample] + 4 * speed * length(sample);
}

}  // namespace

FittedCurve::FittedCurve(std::span<const double> times, std::span<const int> stops,
                         std::span<const int> likely, const Corridor& corridor)
    : times_(times), stops_(stops.begin(), stops.end()) {
  keys_.push_back(
      {.sample = stops.front(), .value = corridor.middle[stops.front()], .pinned = true});
  for (int i = stops.front(); i < stops.back(); ++i) {
    if (JumpsAfter(times, corridor, i)) {
      AddSpan(i, corridor);
      keys_.back().holds = keys_.back().pinned = true;
      keys_.push_back({.sample = i + 1, .value = corridor.middle[i + 1], .pinned = true});
    }
    while (!likely.empty() && likely.front() <= i) likely = likely.subspan(1);
    if (i + 1 == stops.back() || (!likely.empty() && likely.front() == i + 1))
      AddSpan(i + 1, corridor);
  }
  keys_.back().pinned = true;
}

// One segment up to that sample if it will do, and otherwise one to each stop.
void FittedCurve::AddSpan(int last, const Corridor& corridor) {
  const auto add = [&](int sample, bool in_any_case) {
    std::array pair = {keys_.back(), FitKey{.sample = sample, .value = corridor.middle[sample]}};
    pair[0].slope_out = pair[1].slope_in =
        (pair[1].value - pair[0].value) / (times_[sample] - times_[pair[0].sample]);
    const bool fits = LocalFit(times_, corridor, pair).Run();
    if (!fits && !in_any_case) return;
    keys_.back() = pair[0];
    keys_.push_back(pair[1]);
  };
  if (keys_.back().sample < last) add(last, false);
  for (auto stop = std::ranges::upper_bound(stops_, keys_.back().sample);
       keys_.back().sample < last; ++stop) {
    add(std::min(*stop, last), true);
  }
}

// Tries the curve with nothing between two keys, or only a new key on a sample, and keeps that if
// it fits. The two become smooth if they can. They may be one key, which then must.
bool FittedCurve::Replace(Position first, Position last, std::optional<int> between,
                          const Corridor& corridor) {
  const auto from = first->pinned ? first : std::prev(first);
  const auto to = last->pinned ? last : std::next(last);
  if (last->sample - first->sample > kLongestSegment) return false;
  std::array<FitKey, kMostKeys> before;
  size_t count = 0;
  if (from != first) before[count++] = *from;
  before[count++] = *first;
  if (between) before[count++] = {.sample = *between, .value = first->value, .smooth = true};
  if (last != first) before[count++] = *last;
  if (to != last) before[count++] = *to;

  std::array<FitKey, kMostKeys> keys = before;
  bool had_corner = false;
  for (FitKey& key : std::span(keys).subspan(1, count - 2)) {
    had_corner |= !std::exchange(key.smooth, true);
    key.slope_out = key.slope_in;
  }
  if (!LocalFit(times_, corridor, std::span(keys).first(count)).Run()) {
    keys = before;
    if (!had_corner || first == last) return false;
    if (!LocalFit(times_, corridor, std::span(keys).first(count)).Run()) return false;
  }
  if (first != last) keys_.erase(std::next(first), last);
  if (between) keys_.insert(last, FitKey{});
  auto position = from;
  for (FitKey& key : std::span(keys).first(count)) {
    key.settled = false;
    *position++ = key;
  }
  return true;
}

// By itself, or with the next for one between the two. Returns the key after the change.
std::optional<FittedCurve::Position> FittedCurve::TakeOut(Position key, const Corridor& corridor) {
  const auto before = std::prev(key);
  const auto next = std::next(key);
  if (Replace(before, next, std::nullopt, corridor)) return next;
  if (next->pinned) return std::nullopt;
  const int middle = *std::ranges::lower_bound(stops_, (key->sample + next->sample) / 2);
  const auto after = std::next(next);
  if (middle < next->sample && Replace(before, after, middle, corridor)) return after;
  return std::nullopt;
}

// Each sweep leaves a key between two changes, so that segments grow evenly.
void FittedCurve::Thin(const Corridor& corridor) {
  for (FitKey& key : keys_) key.settled = false;
  for (bool changed = true; std::exchange(changed, false);) {
    for (auto key = keys_.begin(); key != keys_.end(); ++key) {
      if (key->pinned || std::exchange(key->settled, true)) continue;
      if (const std::optional<Position> after = TakeOut(key, corridor)) {
        key = *after;
        changed = true;
      }
    }
  }
}

void FittedCurve::Unbreak(const Corridor& corridor) {
  for (auto key = keys_.begin(); key != keys_.end(); ++key) {
    if (!key->pinned && !key->smooth) Replace(key, key, std::nullopt, corridor);
  }
}

void FittedCurve::Evaluate(Eigen::ArrayXd& values) const {
  for (auto from = keys_.begin(), to = std::next(from); to != keys_.end(); from = to++) {
    const Eigen::Vector4d numbers = Numbers(*from, *to);
    const double length = times_[to->sample] - times_[from->sample];
    for (int i = from->sample; i < to->sample; ++i)
      values[i] = Basis(times_[i] - times_[from->sample], length).dot(numbers);
  }
  values[keys_.back().sample] = keys_.back().value;
}

std::vector<FitKey> FittedCurve::Keys() const {
  std::vector<FitKey> keys;
  for (const FitKey& key : keys_) {
    // A level segment up to a jump is one hold.
    if (key.holds && !keys.empty() && !keys.back().holds && key.value == keys.back().value &&
        std::abs(keys.back().slope_out) + std::abs(key.slope_in) <= 1e-12 * std::abs(key.value)) {
      keys.back().holds = true;
    } else {
      keys.push_back(key);
    }
  }
  return keys;
}

}  // namespace pegbar::solve
