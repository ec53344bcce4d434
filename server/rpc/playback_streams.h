#ifndef PEGBAR_SERVER_RPC_PLAYBACK_STREAMS_H_
#define PEGBAR_SERVER_RPC_PLAYBACK_STREAMS_H_

#include "pegbar/v1/playback_service.grpc.pb.h"
#include "server/rpc/stream_host.h"

namespace pegbar::rpc {

using AsyncPlaybackService =
    v1::PlaybackService::WithAsyncMethod_StreamPlayback<v1::PlaybackService::Service>;

// Answers StreamPlayback until the server shuts down. The service must outlive the host.
void ServeStreams(StreamHost& host, AsyncPlaybackService& service);

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_PLAYBACK_STREAMS_H_
