#include "tests/bench/measure.h"

#include <algorithm>
#include <chrono>

namespace pegbar::bench {
namespace {

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

double Microseconds(size_t count, const Operation& operation) {
  const auto start = std::chrono::steady_clock::now();
  for (size_t i = 0; i < count; ++i) operation(i);
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  return time.count() / static_cast<double>(count);
}

Timing CompareRuns(int rounds, const TimedRun& ours, const TimedRun& baseline) {
  std::vector<double> our_times;
  std::vector<double> their_times;
  std::vector<double> ratios;
  ours();
  if (baseline) baseline();
  for (int round = 0; round < rounds; ++round) {
    our_times.push_back(ours());
    if (!baseline) continue;
    their_times.push_back(baseline());
    ratios.push_back(our_times.back() / their_times.back());
  }
  if (!baseline) return {.ours = Median(our_times)};
  return {Median(our_times), Median(their_times), Median(ratios)};
}

Timing Compare(const Settings& settings, size_t count, const Operation& ours,
               const Operation& baseline) {
  const TimedRun theirs = [&] { return Microseconds(count, baseline); };
  return CompareRuns(
      settings.rounds, [&] { return Microseconds(count, ours); }, baseline ? theirs : nullptr);
}

}  // namespace pegbar::bench
