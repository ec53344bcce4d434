#include "tests/bench/measure.h"

#include <algorithm>
#include <chrono>

namespace pegbar::bench {
namespace {

double Microseconds(size_t count, const Operation& operation) {
  const auto start = std::chrono::steady_clock::now();
  for (size_t i = 0; i < count; ++i) operation(i);
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  return time.count() / static_cast<double>(count);
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

Timing Compare(const Settings& settings, size_t count, const Operation& ours,
               const Operation& baseline) {
  std::vector<double> our_times;
  std::vector<double> their_times;
  std::vector<double> ratios;
  Microseconds(count, ours);
  if (baseline) Microseconds(count, baseline);
  for (int round = 0; round < settings.rounds; ++round) {
    our_times.push_back(Microseconds(count, ours));
    if (!baseline) continue;
    their_times.push_back(Microseconds(count, baseline));
    ratios.push_back(our_times.back() / their_times.back());
  }
  if (!baseline) return {.ours = Median(our_times)};
  return {Median(our_times), Median(their_times), Median(ratios)};
}

}  // namespace pegbar::bench
