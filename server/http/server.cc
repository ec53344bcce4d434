#include "server/http/server.h"

#include <httplib.h>

#include "absl/strings/match.h"
#include "server/model/digest.h"
#include "server/model/error.h"

namespace pegbar::http {
namespace {

void Say(httplib::Response& response, int status, const char* text) {
  response.status = status;
  response.set_content(model::Text(text, "\n"), "text/plain");
}

bool Bears(const httplib::Request& request, const std::string& token) {
  constexpr char kScheme[] = "bearer ";
  const std::string given = request.get_header_value("Authorization");
  // By their hashes, so that the time taken tells nothing of the token.
  return absl::StartsWithIgnoreCase(given, kScheme) &&
         model::Sha256(given.substr(sizeof(kScheme) - 1)) == model::Sha256(token);
}

void ShowMetrics(const Pages& pages, const httplib::Request& request, httplib::Response& response) {
  if (!pages.metrics) {
    Say(response, 403, "off loopback, metrics need the server's setting metrics-token-file");
  } else if (!pages.metrics_token.empty() && !Bears(request, pages.metrics_token)) {
    response.set_header("WWW-Authenticate", "Bearer");
    Say(response, 401, "metrics need the token in the server's metrics-token-file");
  } else {
    response.set_content(pages.metrics(), "text/plain; version=0.0.4");
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(Pages pages, const std::string& host,
                                                      int port) {
  auto server = std::make_unique<httplib::Server>();
  server->new_task_queue = [] { return new httplib::ThreadPool(4); };
  server->set_payload_max_length(0);
  server->set_keep_alive_timeout(1);
  // The default options would let a second server share the port.
  server->set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  });
  server->Get("/healthz", [healthy = pages.healthy](const auto&, httplib::Response& response) {
    // The cause may name a database, and so is only in the log.
    healthy() ? Say(response, 200, "ok") : Say(response, 503, "the store is unavailable");
  });
  server->Get("/metrics", [pages = std::move(pages)](const auto& request, auto& response) {
    ShowMetrics(pages, request, response);
  });
  if (port == 0) {
    port = server->bind_to_any_port(host);
  } else if (!server->bind_to_port(host, port)) {
    port = -1;
  }
  if (port < 0) return model::Error(v1::ERROR_REASON_UNAVAILABLE, "cannot serve HTTP on ", host);
  return std::unique_ptr<Server>(new Server(std::move(server), port));
}

Server::Server(std::unique_ptr<httplib::Server> server, int port)
    : server_(std::move(server)), port_(port), thread_([this] { server_->listen_after_bind(); }) {
  // A stop before this would be missed.
  while (!server_->is_running()) std::this_thread::yield();
}

Server::~Server() {
  server_->stop();
  thread_.join();
}

absl::StatusOr<bool> AskHealth(const std::string& host, int port, std::chrono::seconds patience) {
  httplib::Client client(host, port);
  client.set_connection_timeout(patience.count());
  client.set_read_timeout(patience.count());
  const httplib::Result answer = client.Get("/healthz");
  if (answer && (answer->status == 200 || answer->status == 503)) return answer->status == 200;
  return absl::UnavailableError("there is no /healthz");
}

}  // namespace pegbar::http
