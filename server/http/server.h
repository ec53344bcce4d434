#ifndef PEGBAR_SERVER_HTTP_SERVER_H_
#define PEGBAR_SERVER_HTTP_SERVER_H_

#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "server/library/library.h"

namespace httplib {
class Server;
}  // namespace httplib

namespace pegbar::http {

// Answers GET /healthz, for probes that do not speak gRPC, until it is destroyed.
class Server {
 public:
  // Port 0 picks a free one.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const library::Library& library,
                                                       const std::string& host, int port);
  ~Server();

  int port() const { return port_; }

 private:
  Server(std::unique_ptr<httplib::Server> server, int port);

  std::unique_ptr<httplib::Server> server_;
  int port_;
  std::thread thread_;
};

}  // namespace pegbar::http

#endif  // PEGBAR_SERVER_HTTP_SERVER_H_
