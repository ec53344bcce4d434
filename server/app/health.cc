#include "server/app/health.h"

#include <chrono>
#include <csignal>
#include <iostream>

#include "server/http/server.h"
#include "server/model/error.h"
#include "server/rpc/health.h"
#include "server/rpc/operator_socket.h"

namespace pegbar::app {
namespace {

constexpr std::chrono::seconds kPatience(5);

template <typename... Parts>
absl::Status Unavailable(const Parts&... parts) {
  return model::Error(v1::ERROR_REASON_UNAVAILABLE, parts...);
}

absl::StatusOr<bool> AskInFolder(const std::string& data) {
  if (rpc::OperatorSocket::ExistsIn(data)) {
    ASSIGN_OR_RETURN(const auto socket, rpc::OperatorSocket::In(data));
    if (auto healthy = rpc::AskHealth(socket->address(), kPatience); healthy.ok()) return healthy;
  }
  return Unavailable("no server answers for ", model::Quoted(data),
                     "; it is not running, or that folder is another user's");
}

absl::StatusOr<bool> AskByHttp(Endpoint http) {
  if (http.port == 0) return model::InvalidValue("say which port the server took, with --http");
  if (http.host == "0.0.0.0") http.host = "127.0.0.1";
  if (http.host == "::") http.host = "::1";
  // What answers there may hang up during a TLS handshake.
  std::signal(SIGPIPE, SIG_IGN);
  if (auto healthy = http::AskHealth(http.host, http.port, kPatience); healthy.ok()) return healthy;
  return Unavailable("no server answers for HTTP on ", http.ToString());
}

}  // namespace

absl::Status CheckHealth(const Settings& settings, bool by_http) {
  ASSIGN_OR_RETURN(const bool healthy, by_http || settings.data.empty()
                                           ? AskByHttp(settings.Http())
                                           : AskInFolder(settings.data));
  if (!healthy) return Unavailable("the server's store is unavailable; its log says why");
  std::cout << "ok\n";
  return absl::OkStatus();
}

}  // namespace pegbar::app
