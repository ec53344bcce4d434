#ifndef PEGBAR_SERVER_RPC_HEALTH_H_
#define PEGBAR_SERVER_RPC_HEALTH_H_

#include <atomic>
#include <chrono>
#include <functional>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "absl/synchronization/notification.h"
#include "server/library/library.h"

namespace pegbar::rpc {

// Asks the store once a second, so that no probe from outside waits for it or adds to its load.
// Thread-safe.
class HealthMonitor {
 public:
  // The store has just been opened. `on_change` runs on this one's thread.
  HealthMonitor(const library::Library& library, std::function<void(bool healthy)> on_change);
  ~HealthMonitor();

  bool healthy() const { return healthy_.load(); }

 private:
  void Watch();
  void Note(const absl::Status& health);

  const library::Library& library_;
  const std::function<void(bool)> on_change_;
  std::atomic<bool> healthy_ = true;
  absl::Notification stop_;
  std::thread thread_;
};

// Whether the server at `address`, which speaks no TLS there, is serving. Fails if none answers.
absl::StatusOr<bool> AskHealth(const std::string& address, std::chrono::seconds patience);

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_HEALTH_H_
