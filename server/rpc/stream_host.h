#ifndef PEGBAR_SERVER_RPC_STREAM_HOST_H_
#define PEGBAR_SERVER_RPC_STREAM_HOST_H_

#include <grpcpp/completion_queue.h>

#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/synchronization/mutex.h"
#include "server/library/library.h"
#include "server/rpc/gate.h"
#include "server/rpc/worker_pool.h"

namespace pegbar::rpc {

// What the streams that stay open run on. An idle one holds no thread, and a busy one at most one
// message.
//
// They have a completion queue of their own, because the threads behind the callback API of
// gRPC 1.51 sleep for 100 ms after each idle second, which an artist feels when scrubbing.
class StreamHost {
 public:
  // What a tag in the queue points to. It is emptied as it is called.
  using Completion = std::function<void(bool ok)>;

  // A stream. The host lasts until the last is gone.
  class Guest {
   public:
    explicit Guest(StreamHost& host);
    virtual ~Guest();

    // Ends it once the message in the making has been sent. The first status given counts.
    virtual void Close(const absl::Status& status) = 0;
    // As a Library's listener.
    virtual void Note(const library::News& news) = 0;

   protected:
    StreamHost& host() const { return host_; }

   private:
    StreamHost& host_;
  };

  // The server has started. The arguments must outlive this.
  StreamHost(Gate& gate, grpc::ServerCompletionQueue& queue);
  // The server has shut down.
  ~StreamHost();

  Gate& gate() const { return gate_; }
  library::Library& library() const { return gate_.library(); }
  grpc::ServerCompletionQueue& queue() const { return queue_; }
  WorkerPool& pool() { return pool_; }

  // From the start of its call to the end, a stream is kept alive and told the news.
  void Enter(std::shared_ptr<Guest> stream);
  void Leave(const std::shared_ptr<Guest>& stream);

  // Ends the streams that are open, telling their clients that the server is stopping.
  void CloseAll();

 private:
  std::vector<std::shared_ptr<Guest>> All();

  Gate& gate_;
  grpc::ServerCompletionQueue& queue_;

  absl::Mutex mutex_;
  absl::flat_hash_set<std::shared_ptr<Guest>> open_ ABSL_GUARDED_BY(mutex_);
  int alive_ ABSL_GUARDED_BY(mutex_) = 0;  // Any of them may still use the queue.
  WorkerPool pool_{WorkerPool::Priority::kUsual};
  std::thread poller_;
};

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_STREAM_HOST_H_
