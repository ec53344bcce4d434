#include "server/app/serve.h"

#include <spdlog/spdlog.h>

#include <chrono>
#include <csignal>
#include <iostream>
#include <thread>

#include "server/app/endpoint.h"
#include "server/http/server.h"
#include "server/library/library.h"
#include "server/model/error.h"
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

// A call that is busy computing cannot be made to end, and nothing acknowledged depends on it.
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

  ASSIGN_OR_RETURN(Endpoint grpc, ParseEndpoint(options.listen, "--listen"));
  Endpoint http{grpc.host, grpc.port == 0 ? 0 : (grpc.port + 1) % 65'536};
  if (!options.http.empty()) {
    ASSIGN_OR_RETURN(http, ParseEndpoint(options.http, "--http"));
  }
  ASSIGN_OR_RETURN(const auto library,
                   library::Library::Open(options.data, options.memory_mib << 20));
  RETURN_IF_ERROR(CheckFree(grpc, "--listen"));
  ASSIGN_OR_RETURN(const auto grpc_server, rpc::Server::Start(*library, grpc.ToString()));
  RETURN_IF_ERROR(CheckFree(http, "--http"));
  ASSIGN_OR_RETURN(const auto http_server, http::Server::Start(*library, http.host, http.port));
  grpc.port = grpc_server->port();
  http.port = http_server->port();

  spdlog::info("serving {} at revision {}", model::Quoted(options.data),
               library->Head().revision());
  std::cout << "ready grpc=" << grpc.ToString() << " http=" << http.ToString() << '\n'
            << std::flush;
  int signal = 0;
  sigwait(&stop_signals, &signal);
  spdlog::info("stopping");
  ExitAfter(rpc::kTimeToDrain + std::chrono::seconds(1));
  return absl::OkStatus();
}

}  // namespace pegbar::app
