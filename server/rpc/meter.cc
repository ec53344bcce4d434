#include "server/rpc/meter.h"

#include <algorithm>

#include "server/rpc/call.h"

namespace pegbar::rpc {

void Durations::Add(double seconds) {
  ++counts[std::ranges::lower_bound(kBounds, seconds) - kBounds.begin()];
  total_seconds += seconds;
}

void Meter::BeginCall(std::string_view method) {
  absl::MutexLock lock(&mutex_);
  ++counts_[method].open;
}

void Meter::EndCall(std::string_view method, const absl::Status& status, double seconds) {
  absl::MutexLock lock(&mutex_);
  End(method, status).durations.Add(seconds);
}

void Meter::BeginStream(std::string_view method) {
  absl::MutexLock lock(&mutex_);
  MethodCounts& counts = counts_[method];
  counts.stays_open = true;
  ++counts.open;
}

void Meter::EndStream(std::string_view method, const absl::Status& status) {
  absl::MutexLock lock(&mutex_);
  End(method, status);
}

Meter::Counts Meter::Read() const {
  absl::MutexLock lock(&mutex_);
  return counts_;
}

MethodCounts& Meter::End(std::string_view method, const absl::Status& status) {
  MethodCounts& counts = counts_[method];
  --counts.open;
  ++counts.ended[ResultName(status)];
  return counts;
}

}  // namespace pegbar::rpc
