#include "server/rpc/server.h"

#include <grpc/grpc.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <chrono>
#include <optional>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "server/model/error.h"
#include "server/rpc/health.h"
#include "server/rpc/services.h"

namespace pegbar::rpc {
namespace {

void Configure(grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  // gRPC holds only a message's compressed size to that limit, and inflates it before a token is
  // looked at. The first two refuse such a call, and the last leaves nothing that could inflate it.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  // Otherwise a second server would quietly share the port, with another library.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Finds clients that vanished, and lets clients look for a server that did.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  // With the default of 2, threads are ended and made again between calls.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 8);
}

std::shared_ptr<grpc::ServerCredentials> CredentialsOf(const ServerOptions& options) {
  if (options.certificates.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({options.private_key, options.certificates});
  return grpc::SslServerCredentials(tls);
}

}  // namespace

void SkipDeadlockDetection() {
#ifndef __SANITIZE_ADDRESS__
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
#endif
}

struct Server::Parts {
  Parts(library::Library& library, const ServerOptions& options)
      : gate(library, options.limits, options.ignores_tokens, options.slow_call, options.version) {}

  Gate gate;
  WorkerPool pool{WorkerPool::Priority::kLow};
  Services services;
  std::unique_ptr<grpc::ServerCompletionQueue> queue;
  std::unique_ptr<grpc::Server> server;
  std::optional<StreamHost> streams;
  std::optional<HealthMonitor> health;
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(library::Library& library,
                                                      const ServerOptions& options) {
  // Never undone, since gRPC's own shutdown can wait seconds for a thread that polls.
  grpc_init();
  SkipDeadlockDetection();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  auto parts = std::make_unique<Parts>(library, options);
  parts->services = MakeServices(parts->gate, parts->pool);
  grpc::ServerBuilder builder;
  Configure(builder);
  int port = 0;
  if (!options.address.empty())
    builder.AddListeningPort(options.address, CredentialsOf(options), &port);
  if (!options.operator_address.empty())
    builder.AddListeningPort(options.operator_address, grpc::InsecureServerCredentials());
  for (const auto& service : parts->services.all) builder.RegisterService(service.get());
  if (options.extra) builder.RegisterService(options.extra);
  parts->queue = builder.AddCompletionQueue();
  parts->server = builder.BuildAndStart();
  if (!parts->server) {
    return model::Error(v1::ERROR_REASON_UNAVAILABLE, "cannot listen on ", options.address,
                        options.address.empty() ? "" : " or on ", "the data folder's socket");
  }
  StreamHost& streams = parts->streams.emplace(parts->gate, *parts->queue);
  ServeStreams(streams, *parts->services.ghosts);
  ServeStreams(streams, *parts->services.playback);
  ServeStreams(streams, *parts->services.history);
  parts->health.emplace(library, [service = parts->server->GetHealthCheckService()](bool healthy) {
    service->SetServingStatus(healthy);
  });
  return std::unique_ptr<Server>(new Server(std::move(parts), port));
}

Server::Server(std::unique_ptr<Parts> parts, int port) : parts_(std::move(parts)), port_(port) {}

Server::~Server() { Drain(); }

std::shared_ptr<grpc::Channel> Server::Connect() const {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  return parts_->server->InProcessChannel(arguments);
}

void Server::Drain() {
  if (std::exchange(is_drained_, true)) return;
  parts_->server->GetHealthCheckService()->Shutdown();
  parts_->streams->CloseAll();
  parts_->server->Shutdown(std::chrono::system_clock::now() + kTimeToDrain);
}

const Meter& Server::meter() const { return parts_->gate.meter(); }

bool Server::healthy() const { return parts_->health->healthy(); }

}  // namespace pegbar::rpc
