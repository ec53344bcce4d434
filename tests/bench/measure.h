#ifndef PEGBAR_TESTS_BENCH_MEASURE_H_
#define PEGBAR_TESTS_BENCH_MEASURE_H_

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace pegbar::bench {

template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(std::string(result.status().message()));
  return *std::move(result);
}

inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(std::string(status.message()));
}

inline std::span<const float> Floats(const std::string& bytes) {
  return {reinterpret_cast<const float*>(bytes.data()), bytes.size() / sizeof(float)};
}

// Does one operation. Its argument counts up from 0.
using Operation = std::function<void(size_t)>;

// Medians over the rounds, in microseconds an operation.
struct Timing {
  double ours = 0;
  std::optional<double> baseline;
  std::optional<double> cost_ratio;  // Ours over the baseline, within each round.
};

struct Result {
  std::string name;  // NAME/variant
  std::string baseline_name;
  Timing timing;
  bool ratio_is_speed = true;
  std::string unit = "us";
};

struct Settings {
  std::filesystem::path scratch;  // Emptied after each benchmark.
  std::filesystem::path kept;     // Emptied after all.
  std::filesystem::path capture;  // A real BVH file.
  int rounds = 0;
  bool small = false;  // Libraries are a hundredth of their size.
};

// The mean time of `count` operations.
double Microseconds(size_t count, const Operation& operation);

// Does something, and returns the microseconds that count.
using TimedRun = std::function<double()>;

// As Compare, for what times itself.
Timing CompareRuns(int rounds, const TimedRun& ours, const TimedRun& baseline);

// Times the two in turn, `count` operations at once, after one round to warm up. A baseline that
// is empty is absent.
Timing Compare(const Settings& settings, size_t count, const Operation& ours,
               const Operation& baseline);

}  // namespace pegbar::bench

#endif  // PEGBAR_TESTS_BENCH_MEASURE_H_
