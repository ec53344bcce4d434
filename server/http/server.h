#ifndef PEGBAR_SERVER_HTTP_SERVER_H_
#define PEGBAR_SERVER_HTTP_SERVER_H_

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"

namespace httplib {
class Server;
}  // namespace httplib

namespace pegbar::http {

// The functions must be thread-safe.
struct Pages {
  std::function<bool()> healthy;
  std::function<std::string()> metrics;  // Null: they are shown to nobody.
  std::string metrics_token;             // Empty: they need none.
};

// Answers GET /healthz and GET /metrics until it is destroyed.
class Server {
 public:
  // Port 0 picks a free one.
  static absl::StatusOr<std::unique_ptr<Server>> Start(Pages pages, const std::string& host,
                                                       int port);
  ~Server();

  int port() const { return port_; }

 private:
  Server(std::unique_ptr<httplib::Server> server, int port);

  std::unique_ptr<httplib::Server> server_;
  int port_;
  std::thread thread_;
};

// Whether the server with that HTTP port is serving. Fails if none answers.
absl::StatusOr<bool> AskHealth(const std::string& host, int port, std::chrono::seconds patience);

}  // namespace pegbar::http

#endif  // PEGBAR_SERVER_HTTP_SERVER_H_
