#ifndef PEGBAR_SERVER_RPC_SERVER_H_
#define PEGBAR_SERVER_RPC_SERVER_H_

#include <chrono>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/library/library.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace pegbar::rpc {

inline constexpr std::chrono::seconds kTimeToDrain(5);

// Serves the API, health and reflection until it is destroyed, which lets calls in progress end.
class Server {
 public:
  // `address` is HOST:PORT, where port 0 picks a free one. `extra` is served too, if not null.
  static absl::StatusOr<std::unique_ptr<Server>> Start(library::Library& library,
                                                       const std::string& address,
                                                       grpc::Service* extra = nullptr);
  ~Server();

  int port() const { return port_; }

 private:
  struct Parts;

  Server(std::unique_ptr<Parts> parts, int port);

  std::unique_ptr<Parts> parts_;
  int port_;
};

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_SERVER_H_
