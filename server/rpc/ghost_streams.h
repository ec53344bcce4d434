#ifndef PEGBAR_SERVER_RPC_GHOST_STREAMS_H_
#define PEGBAR_SERVER_RPC_GHOST_STREAMS_H_

#include <grpcpp/completion_queue.h>

#include <memory>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/synchronization/mutex.h"
#include "pegbar/v1/ghost_service.grpc.pb.h"
#include "server/library/library.h"
#include "server/rpc/worker_pool.h"

namespace pegbar::rpc {

// All streams of ghosts. An idle one holds no thread, and a busy one at most one message.
//
// They have a completion queue of their own, because the threads behind the callback API of
// gRPC 1.51 sleep for 100 ms after each idle second, which an artist feels when scrubbing.
class GhostStreams {
 public:
  using Service = v1::GhostService::WithAsyncMethod_StreamGhosts<v1::GhostService::Service>;

  // The server has started. The arguments must outlive this.
  GhostStreams(library::Library& library, Service& service, grpc::ServerCompletionQueue& queue);
  // The server has shut down.
  ~GhostStreams();

  // Ends the streams that are open, telling their clients that the server is stopping.
  void CloseAll();

 private:
  class Stream;

  std::vector<std::shared_ptr<Stream>> All();

  library::Library& library_;
  Service& service_;
  grpc::ServerCompletionQueue& queue_;

  absl::Mutex mutex_;
  absl::flat_hash_set<std::shared_ptr<Stream>> open_ ABSL_GUARDED_BY(mutex_);
  int alive_ ABSL_GUARDED_BY(mutex_) = 0;  // Any of them may still use the queue.
  WorkerPool pool_;
  std::thread poller_;
};

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_GHOST_STREAMS_H_
