#ifndef PEGBAR_SERVER_RPC_WATCH_STREAMS_H_
#define PEGBAR_SERVER_RPC_WATCH_STREAMS_H_

#include "pegbar/v1/history_service.grpc.pb.h"
#include "server/rpc/stream_host.h"

namespace pegbar::rpc {

using AsyncHistoryService = v1::HistoryService::WithAsyncMethod_Watch<v1::HistoryService::Service>;

// Answers Watch until the server shuts down. The service must outlive the host.
void ServeStreams(StreamHost& host, AsyncHistoryService& service);

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_WATCH_STREAMS_H_
