#ifndef PEGBAR_SERVER_RPC_GHOST_STREAMS_H_
#define PEGBAR_SERVER_RPC_GHOST_STREAMS_H_

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <memory>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/synchronization/mutex.h"
#include "pegbar/v1/ghost_service.pb.h"
#include "server/library/library.h"
#include "server/rpc/worker_pool.h"

namespace pegbar::rpc {

// All open streams of ghosts. An idle one holds no thread, and a busy one at most one message.
class GhostStreams {
 public:
  using Reactor = grpc::ServerBidiReactor<v1::StreamGhostsRequest, v1::StreamGhostsResponse>;

  explicit GhostStreams(library::Library& library);
  ~GhostStreams();

  Reactor* Open(grpc::CallbackServerContext& context);

  // Ends the streams that are open, telling their clients that the server is stopping.
  void CloseAll();

 private:
  class Stream;

  std::vector<std::shared_ptr<Stream>> All();

  library::Library& library_;
  absl::Mutex mutex_;
  absl::flat_hash_set<std::shared_ptr<Stream>> streams_ ABSL_GUARDED_BY(mutex_);
  WorkerPool pool_;
};

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_GHOST_STREAMS_H_
