#include "server/http/server.h"

#include <httplib.h>

#include <algorithm>
#include <regex>
#include <utility>

#include "absl/strings/match.h"
#include "server/http/bridge.h"
#include "server/http/connection_threads.h"
#include "server/http/page.h"
#include "server/model/digest.h"
#include "server/model/error.h"

namespace pegbar::http {
namespace {

using Handling = httplib::Server::HandlerResponse;

// Calls leave some connections free for health checks.
constexpr int kMostConnections = 1024;
constexpr int kMostCalls = 896;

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

void ShowMetrics(const ServerOptions& options, const httplib::Request& request,
                 httplib::Response& response) {
  if (!options.metrics) {
    Say(response, 403, "off loopback, metrics need the server's setting metrics-token-file");
  } else if (!options.metrics_token.empty() && !Bears(request, options.metrics_token)) {
    response.set_header("WWW-Authenticate", "Bearer");
    Say(response, 401, "metrics need the token in the server's metrics-token-file");
  } else {
    response.set_content(options.metrics(), "text/plain; version=0.0.4");
  }
}

// Whether a Host, or an Origin without its scheme, has one of the names.
bool IsListed(const std::vector<std::string>& names, const std::string& authority) {
  static const std::regex port(R"(:\d{1,5}$)");
  const std::string name = std::regex_replace(authority, port, "");
  return std::ranges::any_of(
      names, [&](const std::string& listed) { return absl::EqualsIgnoreCase(listed, name); });
}

// Any web page can make a browser send here, and can point a name of its own at this machine. Under
// such a name it has no token. Null if the request is not foreign.
const char* WhyForeign(const ServerOptions& options, const httplib::Request& request) {
  static const std::regex loopback(R"((localhost|127(\.\d{1,3}){3}|\[::1\])(:\d{1,5})?)",
                                   std::regex::icase);
  const bool has_tokens = options.api_needs_tokens();
  const std::string host = request.get_header_value("Host");
  if (!std::regex_match(host, loopback)) {
    if (!has_tokens) return "without tokens, requests must be addressed to localhost";
    if (!options.names.empty() && !IsListed(options.names, host))
      return "the request's Host is not among the server's http-names";
  }
  if (!request.has_header("Origin")) return nullptr;
  const std::string origin = request.get_header_value("Origin");
  const size_t scheme_end = origin.find("://");
  const std::string sender = scheme_end == std::string::npos ? "" : origin.substr(scheme_end + 3);
  // A proxy may have rewritten the Host.
  if (!sender.empty() && (sender == host || (has_tokens && IsListed(options.names, sender))))
    return nullptr;
  return "requests from a page of another origin are refused";
}

// Refuses, before any body is read, what no route would take.
Handling Screen(const ServerOptions& options, const httplib::Request& request,
                httplib::Response& response) {
  const bool is_call = Bridge::IsCall(request);
  // Monitors ask by any address.
  const bool is_probe = !is_call && (request.path == "/healthz" || request.path == "/metrics");
  if (const char* why = is_probe ? nullptr : WhyForeign(options, request)) {
    Say(response, 403, why);
    return Handling::Handled;
  }
  // httplib would inflate it, to a thousand times its size, before any token is looked at.
  if (request.has_header("Content-Encoding")) {
    Say(response, 415, "a request must have no Content-Encoding");
    return Handling::Handled;
  }
  if (is_call) return Handling::Unhandled;
  const bool has_body = request.has_header("Transfer-Encoding") ||
                        request.get_header_value<uint64_t>("Content-Length") > 0;
  if (!has_body && (request.method == "GET" || request.method == "HEAD"))
    return Handling::Unhandled;
  Say(response, 415, "this port takes GET, and POST of the type application/grpc-web+proto");
  return Handling::Handled;
}

// After a refusal httplib would read an unread body as further requests, which a web page could
// use to pass Screen. It hangs up only if a reply's provider fails, so this one does, at its end.
Handling HangUpAfter(const httplib::Request& /*request*/, httplib::Response& response) {
  std::string text = std::exchange(response.body, "");
  if (text.empty()) text = model::Text("HTTP status ", response.status, "\n");
  for (const char* name : {"Content-Type", "Connection"}) response.headers.erase(name);
  response.set_header("Connection", "close");
  response.set_content_provider(text.size(), "text/plain",
                                [text](size_t, size_t, httplib::DataSink& out) {
                                  out.write(text.data(), text.size());
                                  return false;
                                });
  return Handling::Handled;
}

void AddRoutes(httplib::Server& server, const ServerOptions& options) {
  server.set_pre_routing_handler([options](const auto& request, auto& response) {
    return Screen(options, request, response);
  });
  server.set_error_handler(httplib::Server::HandlerWithResponse(HangUpAfter));
  server.Get("/healthz", [healthy = options.healthy](const auto&, httplib::Response& response) {
    // The cause may name a database, and so is only in the log.
    healthy() ? Say(response, 200, "ok") : Say(response, 503, "the store is unavailable");
  });
  server.Get("/metrics", [options](const auto& request, auto& response) {
    ShowMetrics(options, request, response);
  });
  AddPageRoutes(server, options.page_folder);
  server.Post("/.*", [bridge = std::make_shared<Bridge>(options.api, kMostCalls)](
                         const httplib::Request& request, httplib::Response& response,
                         const httplib::ContentReader& read_body) {
    bridge->Answer(request, response, read_body);
  });
}

// The port, or -1.
int Bind(httplib::Server& server, const std::string& host, int port) {
  const auto listener = std::make_shared<socket_t>(INVALID_SOCKET);
  // The default options would let a second server share the port.
  server.set_socket_options([listener](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
    *listener = socket;
  });
  if (port == 0) {
    port = server.bind_to_any_port(host);
  } else if (!server.bind_to_port(host, port)) {
    port = -1;
  }
  // httplib's own backlog is 5.
  return port >= 0 && listen(*listener, SOMAXCONN) == 0 ? port : -1;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  auto server = options.certificate_file.empty()
                    ? std::make_unique<httplib::Server>()
                    : std::make_unique<httplib::SSLServer>(options.certificate_file.c_str(),
                                                           options.key_file.c_str());
  server->new_task_queue = [] { return new ConnectionThreads(kMostConnections); };
  // Without these, each call waits 40 ms for an acknowledgement, and every fifth for a connection.
  server->set_tcp_nodelay(true);
  server->set_keep_alive_max_count(1'000'000);
  // An idle connection keeps a thread, and holds up a stop.
  server->set_keep_alive_timeout(2);
  server->set_write_timeout(60);
  AddRoutes(*server, options);
  const int port = Bind(*server, options.host, options.port);
  if (port < 0)
    return model::Error(v1::ERROR_REASON_UNAVAILABLE, "cannot serve HTTP on ", options.host);
  return std::unique_ptr<Server>(new Server(std::move(server), port));
}

Server::Server(std::unique_ptr<httplib::Server> server, int port)
    : server_(std::move(server)), port_(port), thread_([this] { server_->listen_after_bind(); }) {
  // A stop before this would be missed.
  while (!server_->is_running()) std::this_thread::yield();
}

Server::~Server() {
  Close();
  thread_.join();
}

void Server::Close() {
  if (!std::exchange(is_closed_, true)) server_->stop();
}

absl::StatusOr<bool> AskHealth(const std::string& host, int port, std::chrono::seconds patience) {
  httplib::ClientImpl plain(host, port);
  httplib::SSLClient secure(host, port);
  // No secret is sent, and a certificate seldom lists the address that a health check asks.
  secure.enable_server_certificate_verification(false);
  for (httplib::ClientImpl* client : {&plain, static_cast<httplib::ClientImpl*>(&secure)}) {
    client->set_connection_timeout(patience.count());
    client->set_read_timeout(patience.count());
    const httplib::Result answer = client->Get("/healthz");
    if (answer && (answer->status == 200 || answer->status == 503)) return answer->status == 200;
  }
  return absl::UnavailableError("there is no /healthz");
}

}  // namespace pegbar::http
