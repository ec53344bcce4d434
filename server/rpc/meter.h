#ifndef PEGBAR_SERVER_RPC_METER_H_
#define PEGBAR_SERVER_RPC_METER_H_

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"

namespace pegbar::rpc {

// It lasts as long as the program, as the names given to a Meter must.
template <typename Request>
std::string_view MethodOf() {
  const std::string_view name = Request::descriptor()->name();
  return name.substr(0, name.rfind("Request"));
}

struct Durations {
  static constexpr std::array kBounds = {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025,
                                         0.05,   0.1,     0.25,   0.5,   1.0,    2.5,   10.0, 60.0};

  void Add(double seconds);

  // Each counts those up to its bound and above the one before. The last has no bound.
  std::array<int64_t, kBounds.size() + 1> counts{};
  double total_seconds = 0;
};

struct MethodCounts {
  bool stays_open = false;  // Its calls then have no durations.
  int64_t open = 0;
  std::map<std::string, int64_t> ended;  // By OK or the error's reason.
  Durations durations;
};

// Counts the calls of each method, and nothing about who made them. Thread-safe.
class Meter {
 public:
  using Counts = std::map<std::string_view, MethodCounts>;

  void BeginCall(std::string_view method);
  void EndCall(std::string_view method, const absl::Status& status, double seconds);
  void BeginStream(std::string_view method);
  void EndStream(std::string_view method, const absl::Status& status);

  Counts Read() const;

 private:
  MethodCounts& End(std::string_view method, const absl::Status& status)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  mutable absl::Mutex mutex_;
  Counts counts_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_METER_H_
