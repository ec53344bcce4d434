#ifndef PEGBAR_SERVER_RPC_GHOST_STREAMS_H_
#define PEGBAR_SERVER_RPC_GHOST_STREAMS_H_

#include "pegbar/v1/ghost_service.grpc.pb.h"
#include "server/rpc/stream_host.h"

namespace pegbar::rpc {

using AsyncGhostService = v1::GhostService::WithAsyncMethod_StreamGhosts<v1::GhostService::Service>;

// Answers StreamGhosts until the server shuts down. The service must outlive the host.
void ServeStreams(StreamHost& host, AsyncGhostService& service);

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_GHOST_STREAMS_H_
