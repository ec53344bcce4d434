#include "server/http/server.h"

#include <httplib.h>

#include "server/model/error.h"

namespace pegbar::http {

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const library::Library& library,
                                                      const std::string& host, int port) {
  auto server = std::make_unique<httplib::Server>();
  server->new_task_queue = [] { return new httplib::ThreadPool(4); };
  server->set_payload_max_length(0);
  server->set_keep_alive_timeout(1);
  // The default options would let a second server share the port.
  server->set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  });
  server->Get("/healthz", [&library](const httplib::Request&, httplib::Response& response) {
    const absl::Status health = library.CheckHealth();
    response.status = health.ok() ? 200 : 503;
    response.set_content(model::Text(health.ok() ? "ok" : health.message(), "\n"), "text/plain");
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

}  // namespace pegbar::http
