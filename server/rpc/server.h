#ifndef PEGBAR_SERVER_RPC_SERVER_H_
#define PEGBAR_SERVER_RPC_SERVER_H_

#include <chrono>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/library/library.h"
#include "server/rpc/meter.h"
#include "server/rpc/quotas.h"

namespace grpc {
class Channel;
class Service;
}  // namespace grpc

namespace pegbar::rpc {

inline constexpr std::chrono::seconds kTimeToDrain(5);
inline constexpr int kMaxRequestBytes = 64 << 20;

struct ServerOptions {
  // HOST:PORT, where port 0 picks a free one. May be empty.
  std::string address;
  // From an OperatorSocket. May be empty.
  std::string operator_address;
  // In PEM. With these, `address` speaks TLS.
  std::string certificates;
  std::string private_key;
  Limits limits;
  bool ignores_tokens = false;
  // A call that takes this long is logged.
  std::chrono::milliseconds slow_call = std::chrono::seconds(1);
  // The release, such as "1.0.0", as callers are told it.
  std::string version;
  // Served too, and open to all.
  grpc::Service* extra = nullptr;
};

// Debian's Abseil looks for deadlocks, under one lock that all threads share. This stops that for
// the whole process, except under AddressSanitizer. Starting a Server calls it.
void SkipDeadlockDetection();

// Serves the API, health and reflection until it is destroyed, which lets calls in progress end.
class Server {
 public:
  static absl::StatusOr<std::unique_ptr<Server>> Start(library::Library& library,
                                                       const ServerOptions& options);
  ~Server();

  int port() const { return port_; }
  const Meter& meter() const;
  // Whether the store answered when it was last asked.
  bool healthy() const;
  // Reaches the API from within this process, with no more rights than the port gives.
  std::shared_ptr<grpc::Channel> Connect() const;

  // Ends the streams, and waits up to kTimeToDrain for other calls. Later calls fail.
  void Drain();

 private:
  struct Parts;

  Server(std::unique_ptr<Parts> parts, int port);

  std::unique_ptr<Parts> parts_;
  int port_;
  bool is_drained_ = false;
};

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_SERVER_H_
