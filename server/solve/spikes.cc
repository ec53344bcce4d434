#include "server/solve/spikes.h"

#include <algorithm>

namespace pegbar::solve {
namespace {

using Eigen::MatrixXd;
using Eigen::RowVectorXd;

// How many samples on each side tell the usual roughness.
constexpr int kAround = 8;

class Mender {
 public:
  Mender(std::span<const double> times, const SpikeRules& rules, MatrixXd& samples)
      : times_(times), rules_(rules), samples_(samples), leaps_(times.size()) {
    MeasureLeaps(1, count() - 2);
  }

  std::vector<Spike> Run() {
    std::vector<Spike> spikes;
    for (int first = 1; first < count() - 1; ++first) {
      if (first > 1 && leaps_[first - 1] <= rules_.least) continue;
      for (int last = first; last < std::min(first + rules_.longest, count() - 1); ++last) {
        if (!IsSpike(first, last)) continue;
        spikes.push_back(Mend(first, last, {first - 2, first - 1, last + 1, last + 2}));
        first = last;
        break;
      }
    }
    const int end = count() - 1;
    if (rules_.at_start && StandsOff(0, 1)) spikes.insert(spikes.begin(), Mend(0, 0, {1, 2}));
    if (rules_.at_end && StandsOff(end, -1)) spikes.push_back(Mend(end, end, {end - 2, end - 1}));
    return spikes;
  }

 private:
  int count() const { return static_cast<int>(times_.size()); }

  auto Speed(int from, int to) const {
    return (samples_.row(to) - samples_.row(from)) / (times_[to] - times_[from]);
  }

  void MeasureLeaps(int first, int last) {
    for (int i = std::max(first, 1); i <= std::min(last, count() - 2); ++i)
      leaps_[i] = (Speed(i, i + 1) - Speed(i - 1, i)).norm();
  }

  // The least leap that stands out beside these samples.
  double Limit(int first, int last) const {
    std::vector<double> around;
    for (int away = 2; away < 2 + kAround; ++away) {
      if (first - away > 0) around.push_back(leaps_[first - away]);
      if (last + away < count() - 1) around.push_back(leaps_[last + away]);
    }
    if (around.empty()) return rules_.least;
    const auto median = around.begin() + std::ssize(around) / 2;
    std::ranges::nth_element(around, median);
    return std::max(rules_.least, rules_.threshold * *median);
  }

  bool IsSpike(int first, int last) const {
    const bool has_before = first > 1;
    const bool has_after = last + 2 < count();
    if ((!has_before && !has_after) || (has_after && leaps_[last + 1] <= rules_.least))
      return false;
    const RowVectorXd across = Speed(first - 1, last + 1);
    const RowVectorXd before = has_before ? Speed(first - 2, first - 1) : across;
    const RowVectorXd after = has_after ? Speed(last + 1, last + 2) : across;
    const RowVectorXd away = Speed(first - 1, first) - before;
    const RowVectorXd back = Speed(last, last + 1) - after;
    const double leap = std::min(away.norm(), back.norm());
    // Without it the motion must go on much as it came, which a bounce or a step does not.
    if ((across - before).norm() + (after - across).norm() > leap / 2) return false;
    return leap > Limit(first, last);
  }

  // Of an end, from which `inward` leads to the rest.
  bool StandsOff(int end, int inward) const {
    const double leap = leaps_[end + inward];
    const double step = Speed(end + inward, end + 2 * inward).norm();
    return leap > Limit(end, end) &&
           leap > rules_.threshold * std::max(step, leaps_[end + 2 * inward]);
  }

  // By the polynomial through those of `anchors` that there are.
  Spike Mend(int first, int last, std::vector<int> anchors) {
    std::erase_if(anchors, [&](int anchor) { return anchor < 0 || anchor >= count(); });
    Spike spike{first, last, first, 0};
    for (int i = first; i <= last; ++i) {
      RowVectorXd mended = RowVectorXd::Zero(samples_.cols());
      for (const int anchor : anchors) {
        double weight = 1;
        for (const int other : anchors) {
          if (other != anchor)
            weight *= (times_[i] - times_[other]) / (times_[anchor] - times_[other]);
        }
        mended += weight * samples_.row(anchor);
      }
      if (const double size = (mended - samples_.row(i)).norm(); size > spike.size)
        spike = {first, last, i, size};
      samples_.row(i) = mended;
    }
    MeasureLeaps(first - 1, last + 1);
    return spike;
  }

  std::span<const double> times_;
  const SpikeRules& rules_;
  MatrixXd& samples_;
  std::vector<double> leaps_;
};

}  // namespace

std::vector<Spike> MendSpikes(std::span<const double> times, const SpikeRules& rules,
                              MatrixXd& samples) {
  if (times.size() < 5) return {};
  return Mender(times, rules, samples).Run();
}

}  // namespace pegbar::solve
