#include "server/app/serve.h"

#include <spdlog/spdlog.h>

#include <chrono>
#include <csignal>
#include <iostream>
#include <thread>

#include "server/app/endpoint.h"
#include "server/app/tls.h"
#include "server/http/server.h"
#include "server/library/library.h"
#include "server/library/tokens.h"
#include "server/model/error.h"
#include "server/rpc/operator_socket.h"
#include "server/rpc/server.h"

namespace pegbar::app {
namespace {

// Every thread inherits the mask, so these signals wait for sigwait.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

absl::Status CheckExposure(const Endpoint& endpoint, const char* flag, bool has_tokens) {
  if (has_tokens || endpoint.IsLoopback()) return absl::OkStatus();
  return model::InvalidValue(flag, " is ", model::Quoted(endpoint.ToString()),
                             ", which is not a loopback address, and without tokens anyone could "
                             "change the library; make one with pegbard token create");
}

// A few steps of a call cannot be cancelled, and nothing acknowledged depends on it.
void ExitAfter(std::chrono::seconds patience) {
  std::thread([patience] {
    std::this_thread::sleep_for(patience);
    spdlog::warn("stopping without waiting for the calls that still run");
    std::_Exit(0);
  }).detach();
}

}  // namespace

absl::Status Serve(const ServeOptions& options) {
  const sigset_t stop_signals = BlockStopSignals();
  std::signal(SIGPIPE, SIG_IGN);
  // A limit on the size of files then fails a write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);

  ASSIGN_OR_RETURN(Endpoint grpc, ParseEndpoint(options.listen, "--listen"));
  Endpoint http{grpc.host, grpc.port == 0 ? 0 : (grpc.port + 1) % 65'536};
  if (!options.http.empty()) {
    ASSIGN_OR_RETURN(http, ParseEndpoint(options.http, "--http"));
  }
  rpc::ServerOptions serving{
      .address = grpc.ToString(),
      .limits = {options.max_calls, options.max_streams, options.user_memory_mib << 20},
      .ignores_tokens = options.ignore_tokens};
  if (!options.tls_certificate.empty() || !options.tls_key.empty())
    RETURN_IF_ERROR(ReadTlsFiles(options.tls_certificate, options.tls_key, serving));
  const auto check_exposure = [&](bool has_tokens) -> absl::Status {
    RETURN_IF_ERROR(CheckExposure(grpc, "--listen", has_tokens));
    return CheckExposure(http, "--http", has_tokens);
  };
  // A new store would have none, and is then not even made.
  RETURN_IF_ERROR(check_exposure(library::Library::CheckExists(options.data).ok()));
  ASSIGN_OR_RETURN(const auto library,
                   library::Library::Open(options.data, options.memory_mib << 20));
  const bool has_tokens = library->tokens().any() && !options.ignore_tokens;
  RETURN_IF_ERROR(check_exposure(has_tokens));
  if (!grpc.IsLoopback() && serving.certificates.empty())
    spdlog::warn("without --tls-cert, tokens and animation cross the network in the clear");
  RETURN_IF_ERROR(CheckFree(grpc, "--listen"));
  ASSIGN_OR_RETURN(const auto socket, rpc::OperatorSocket::In(options.data));
  serving.operator_address = socket->address();
  ASSIGN_OR_RETURN(const auto grpc_server, rpc::Server::Start(*library, serving));
  RETURN_IF_ERROR(CheckFree(http, "--http"));
  ASSIGN_OR_RETURN(const auto http_server, http::Server::Start(*library, http.host, http.port));
  grpc.port = grpc_server->port();
  http.port = http_server->port();

  spdlog::info("serving {} at revision {}, {} tokens", model::Quoted(options.data),
               library->Head().revision(), has_tokens ? "with" : "without");
  std::cout << "ready grpc=" << grpc.ToString() << " http=" << http.ToString() << '\n'
            << std::flush;
  int signal = 0;
  sigwait(&stop_signals, &signal);
  spdlog::info("stopping");
  ExitAfter(rpc::kTimeToDrain + std::chrono::seconds(1));
  return absl::OkStatus();
}

}  // namespace pegbar::app
