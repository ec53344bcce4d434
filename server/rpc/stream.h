#ifndef PEGBAR_SERVER_RPC_STREAM_H_
#define PEGBAR_SERVER_RPC_STREAM_H_

#include <grpcpp/server_context.h>
#include <grpcpp/support/async_stream.h>

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "server/model/error.h"
#include "server/rpc/call.h"
#include "server/rpc/stream_host.h"

namespace pegbar::rpc {

// One two-way call, from waiting for it to its end.
//
// Requests and other events only leave notes. Whoever finds the stream idle makes it busy, and
// until it is idle again, that one chain of jobs and writes owns the writing side of the call and
// all state that `mutex_` does not guard.
template <typename Request, typename Response>
class Stream : public StreamHost::Guest,
               public std::enable_shared_from_this<Stream<Request, Response>> {
 public:
  using Call = grpc::ServerAsyncReaderWriter<Response, Request>;

  explicit Stream(StreamHost& host) : Guest(host), call_(&context_) {}

  void AwaitCall() {
    // This tag comes back only for a call that starts, which the host keeps alive.
    done_ = [this](bool) { OnDone(); };
    context_.AsyncNotifyWhenDone(&done_);
    RequestCall(context_, call_, Then(reading_, [this](bool ok) { OnCall(ok); }));
  }

  void Close(const absl::Status& status) final {
    {
      absl::MutexLock lock(&mutex_);
      End(status);
    }
    Advance();
  }

 protected:
  bool busy() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return busy_; }

  // A tag that keeps the stream alive until it comes back.
  void* Then(StreamHost::Completion& completion, StreamHost::Completion handler) {
    completion = [self = this->shared_from_this(), run = std::move(handler)](bool ok) { run(ok); };
    return &completion;
  }

  void Schedule(std::function<void()> job) {
    host().pool().Schedule([self = this->shared_from_this(), run = std::move(job)] { run(); });
  }

  // Under the lock, so that no read starts after the call is finished.
  void ReadNext() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (!ending_) call_.Read(&request_, Then(reading_, [this](bool ok) { OnRead(ok); }));
  }

  // As Close, for a caller that goes on to Advance or Release.
  void End(const absl::Status& status) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (!ending_) ending_ = status;
  }

  void Write(const Response& response) {
    call_.Write(response,
                Then(writing_, [this](bool ok) { ok ? OnWritten() : Release(Cancelled()); }));
  }

  // Makes it idle again. An error ends the call.
  void Release(const absl::Status& status) {
    {
      absl::MutexLock lock(&mutex_);
      if (!status.ok()) End(status);
      busy_ = false;
      OnIdle();
    }
    Advance();
  }

  // Acts on the notes, unless the stream is busy.
  void Advance() {
    std::optional<absl::Status> ending;
    {
      absl::MutexLock lock(&mutex_);
      if (busy_ || !(ending_ || HasWork())) return;
      busy_ = true;
      ending = ending_;
      if (ending) OnFinish();
    }
    if (ending) {
      call_.Finish(Conclude(context_, *ending), Then(writing_, [](bool) {}));
    } else {
      Schedule([this] { Work(); });
    }
  }

  absl::Mutex mutex_;

 private:
  // Asks the service for a call, on the host's queue.
  virtual void RequestCall(grpc::ServerContext& context, Call& call, void* tag) = 0;
  // Has another stream wait for the next call.
  virtual void AwaitNextCall() = 0;
  // Null once the client has stopped writing. No other request comes until ReadNext.
  virtual void OnRequest(Request* request) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) = 0;
  virtual bool HasWork() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) = 0;
  // On the pool, while busy. It ends in Write or Release.
  virtual void Work() = 0;
  // While busy, after a Write. It ends in Write, Schedule or Release.
  virtual void OnWritten() { Release(absl::OkStatus()); }
  virtual void OnIdle() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) = 0;
  // It must bring back any tags of the subclass's own.
  virtual void OnFinish() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {}

  static absl::Status Cancelled() {
    return model::Error(v1::ERROR_REASON_CANCELLED, "the stream was closed");
  }

  void OnCall(bool ok) {
    if (!ok) return;
    AwaitNextCall();
    // A call that was cancelled at once may be done already.
    if (!done_) return;
    host().Enter(this->shared_from_this());
    absl::MutexLock lock(&mutex_);
    ReadNext();
  }

  void OnRead(bool ok) {
    {
      absl::MutexLock lock(&mutex_);
      OnRequest(ok ? &request_ : nullptr);
    }
    Advance();
  }

  void OnDone() {
    const std::shared_ptr<Guest> self = this->shared_from_this();
    Close(Cancelled());
    host().Leave(self);
  }

  grpc::ServerContext context_;
  Call call_;
  StreamHost::Completion reading_;
  StreamHost::Completion writing_;
  StreamHost::Completion done_;
  Request request_;

  bool busy_ ABSL_GUARDED_BY(mutex_) = false;  // For good, once finished.
  std::optional<absl::Status> ending_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_STREAM_H_
