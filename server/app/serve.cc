#include "server/app/serve.h"

#include <chrono>
#include <cstddef>
#include <iostream>

#include "absl/strings/ascii.h"
#include "server/app/files.h"
#include "server/app/first_token.h"
#include "server/app/metrics.h"
#include "server/app/process.h"
#include "server/app/tls.h"
#include "server/http/server.h"
#include "server/library/library.h"
#include "server/library/tokens.h"
#include "server/model/error.h"
#include "server/rpc/log.h"
#include "server/rpc/operator_socket.h"
#include "server/rpc/server.h"

namespace pegbar::app {
namespace {

namespace fs = std::filesystem;
using model::Quoted;
using rpc::Log;
using rpc::LogLevel;

size_t Bytes(int mib) { return static_cast<size_t>(mib) << 20; }

absl::StatusOr<rpc::ServerOptions> GrpcOptions(const Settings& settings) {
  rpc::ServerOptions options{
      .address = settings.listen.ToString(),
      .limits = {settings.max_calls, settings.max_streams, Bytes(settings.user_memory_mib)},
      .ignores_tokens = settings.ignore_tokens,
      .slow_call = std::chrono::milliseconds(settings.slow_call_ms),
      .version = PEGBAR_VERSION};
  if (!settings.tls_certificate.empty() || !settings.tls_key.empty())
    RETURN_IF_ERROR(ReadTlsFiles(settings.tls_certificate, settings.tls_key, options));
  return options;
}

absl::StatusOr<std::string> ReadMetricsToken(const std::string& file) {
  constexpr size_t kShortest = 16;
  if (file.empty()) return "";
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file, "--metrics-token-file"));
  const absl::string_view token = absl::StripAsciiWhitespace(text);
  if (token.size() >= kShortest && token.find('\n') == absl::string_view::npos)
    return std::string(token);
  return model::InvalidValue("--metrics-token-file ", Quoted(file),
                             " must hold one line of at least ", kShortest, " characters");
}

// The same in a build and in an installation.
std::string PageFolder() {
  std::error_code error;
  const fs::path program = fs::read_symlink("/proc/self/exe", error);
  return (error ? "/usr" : program.parent_path().parent_path()) / "share/pegbar/browser";
}

absl::Status CheckExposure(const Settings& settings, bool has_tokens) {
  if (has_tokens && !settings.ignore_tokens) return absl::OkStatus();
  for (const auto& [endpoint, flag] :
       {std::pair(settings.listen, "--listen"), std::pair(settings.Http(), "--http")}) {
    if (endpoint.IsLoopback()) continue;
    return model::InvalidValue(
        flag, " is ", Quoted(endpoint.ToString()),
        ", which is not a loopback address, and without tokens anyone could change the store; ",
        settings.ignore_tokens ? "leave out --ignore-tokens"
                               : "make one with pegbard token create, or add --make-admin-token");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<library::Library>> OpenLibrary(const Settings& settings,
                                                              const library::StoreAddress& store,
                                                              bool is_new) {
  if (settings.make_admin_token && settings.data.empty())
    return model::InvalidValue("--make-admin-token needs --data, the folder that it writes to");
  // A new folder would have no tokens, and is then not even made.
  RETURN_IF_ERROR(CheckExposure(settings, settings.make_admin_token || !is_new));
  ASSIGN_OR_RETURN(auto library, library::Library::Open(store, Bytes(settings.memory_mib)));
  RETURN_IF_ERROR(CheckExposure(settings, settings.make_admin_token || library->tokens().any()));
  std::error_code error;
  if (!settings.data.empty()) fs::create_directories(settings.data, error);
  if (!error) return library;
  return model::InvalidValue("cannot make --data ", Quoted(settings.data), ": ", error.message());
}

}  // namespace

absl::Status Serve(const Settings& settings) {
  PrepareProcess();
  ASSIGN_OR_RETURN(const library::StoreAddress store, settings.Store());
  ASSIGN_OR_RETURN(rpc::ServerOptions options, GrpcOptions(settings));
  http::ServerOptions web{.host = settings.Http().host,
                          .port = settings.Http().port,
                          .certificate_file = settings.tls_certificate,
                          .key_file = settings.tls_key,
                          .names = settings.http_names,
                          .page_folder = PageFolder()};
  ASSIGN_OR_RETURN(web.metrics_token, ReadMetricsToken(settings.metrics_token_file));
  const bool is_new = store.is_folder() && !library::Library::CheckExists(store).ok();
  ASSIGN_OR_RETURN(const auto library, OpenLibrary(settings, store, is_new));
  DeferStop();
  Endpoint grpc = settings.listen;
  Endpoint http = settings.Http();
  if (grpc.port != 0 && grpc.ToString() == http.ToString())
    return model::InvalidValue("--listen and --http are the same; each needs a port of its own");
  RETURN_IF_ERROR(CheckFree(grpc, "--listen"));
  RETURN_IF_ERROR(CheckFree(http, "--http"));
  std::unique_ptr<rpc::OperatorSocket> socket;
  if (!settings.data.empty()) {
    ASSIGN_OR_RETURN(socket, rpc::OperatorSocket::In(settings.data));
    options.operator_address = socket->address();
  }
  if (settings.make_admin_token)
    RETURN_IF_ERROR(MakeFirstToken(*library, fs::absolute(settings.data) / "admin-token"));

  Metrics metrics(*library, Bytes(settings.memory_mib));
  ASSIGN_OR_RETURN(const auto grpc_server, rpc::Server::Start(*library, options));
  const auto needs_tokens = [&] { return library->tokens().any() && !settings.ignore_tokens; };
  web.api = grpc_server->Connect();
  web.api_needs_tokens = needs_tokens;
  web.healthy = [&] { return grpc_server->healthy(); };
  if (http.IsLoopback() || !web.metrics_token.empty())
    web.metrics = [&] { return metrics.Report(*grpc_server); };
  ASSIGN_OR_RETURN(const auto http_server, http::Server::Start(web));
  grpc.port = grpc_server->port();
  http.port = http_server->port();

  if (!grpc.IsLoopback() && options.certificates.empty()) {
    Log(LogLevel::kWarning,
        "without --tls-cert, tokens and animation cross the network in the clear");
  }
  // A mistyped or unmounted folder would otherwise look like any other start.
  if (is_new) {
    Log(LogLevel::kInfo, "made a new, empty store",
        {{"folder", fs::absolute(store.folder()).string()}});
  }
  Log(LogLevel::kInfo, "serving",
      {{"version", PEGBAR_VERSION},
       {"store", store.ToString()},
       {"revision", library->Head().revision()},
       {"grpc", grpc.ToString()},
       {"http", http.ToString()},
       {"tokens", needs_tokens() ? "needed" : "not needed"}});
  std::cout << "ready grpc=" << grpc.ToString() << " http=" << http.ToString() << '\n'
            << std::flush;
  absl::Status stopped = AwaitStop();
  http_server->Close();
  grpc_server->Drain();
  return stopped;
}

}  // namespace pegbar::app
