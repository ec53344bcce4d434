#ifndef PEGBAR_SERVER_RPC_SERVICES_H_
#define PEGBAR_SERVER_RPC_SERVICES_H_

#include <memory>
#include <vector>

#include "server/rpc/gate.h"
#include "server/rpc/ghost_streams.h"
#include "server/rpc/playback_streams.h"
#include "server/rpc/watch_streams.h"
#include "server/rpc/worker_pool.h"

namespace pegbar::rpc {

struct Services {
  std::vector<std::unique_ptr<grpc::Service>> all;
  // Three of them, whose streams are left to ServeStreams.
  AsyncGhostService* ghosts = nullptr;
  AsyncPlaybackService* playback = nullptr;
  AsyncHistoryService* history = nullptr;
};

// The arguments must outlive them.
Services MakeServices(Gate& gate, WorkerPool& pool);

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_SERVICES_H_
