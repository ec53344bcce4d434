#ifndef PEGBAR_SERVER_APP_METRICS_H_
#define PEGBAR_SERVER_APP_METRICS_H_

#include <cstddef>
#include <string>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "server/library/library.h"
#include "server/rpc/server.h"

namespace pegbar::app {

// Logs and counts a library's commits while it lasts, and reports on its server. Thread-safe.
class Metrics {
 public:
  Metrics(library::Library& library, size_t memory_budget);
  ~Metrics();

  // In Prometheus's text format. It holds nothing that a user has named.
  std::string Report(const rpc::Server& server) const;

 private:
  library::Library& library_;
  const size_t memory_budget_;
  const absl::Time start_ = absl::Now();
  mutable absl::Mutex mutex_;
  rpc::Durations commits_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace pegbar::app

#endif  // PEGBAR_SERVER_APP_METRICS_H_
