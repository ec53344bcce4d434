#ifndef PEGBAR_SERVER_RPC_QUOTAS_H_
#define PEGBAR_SERVER_RPC_QUOTAS_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/container/node_hash_map.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"

namespace pegbar::rpc {

// For each user.
struct Limits {
  int calls = 128;
  int streams = 256;
  size_t memory = size_t{1} << 30;
};

enum class Load : uint8_t {
  kComputing,  // On the call's own thread.
  kWaiting,    // For the commit thread, or for work at low priority.
  kStream,     // It holds no thread.
};

// What each user has under way, so that one of them cannot take all. Thread-safe.
class Quotas {
 public:
  explicit Quotas(Limits limits);

  // Fails with BUSY at the limit of calls or streams. Otherwise it waits until the user's other
  // calls leave room to compute, and `bytes` of memory, or until it is cancelled.
  absl::Status Take(const std::string& user, Load load, size_t bytes);
  void Return(const std::string& user, Load load, size_t bytes);

 private:
  struct Use {
    int calls = 0;  // Those that wait included.
    int streams = 0;
    int computing = 0;
    size_t bytes = 0;
  };

  void Forget(const std::string& user, const Use& use) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Limits limits_;
  const int most_computing_;
  absl::Mutex mutex_;
  absl::node_hash_map<std::string, Use> uses_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_QUOTAS_H_
