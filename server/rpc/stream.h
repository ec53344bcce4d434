#ifndef PEGBAR_SERVER_RPC_STREAM_H_
#define PEGBAR_SERVER_RPC_STREAM_H_

#include <grpc/support/time.h>
#include <grpcpp/alarm.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/async_stream.h>

#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/rpc/call.h"
#include "server/rpc/stream_host.h"
#include "server/rpc/unknown_fields.h"

namespace pegbar::rpc {

// One call that stays open, two-way or with one request, from waiting for it to its end.
//
// Requests and other events only leave notes. Whoever finds the stream idle makes it busy, and
// until it is idle again, that one chain of jobs and writes owns the writing side of the call and
// all state that `mutex_` does not guard.
template <typename Request, typename Response,
          typename CallType = grpc::ServerAsyncReaderWriter<Response, Request>>
class Stream : public StreamHost::Guest,
               public std::enable_shared_from_this<Stream<Request, Response, CallType>> {
 public:
  using Call = CallType;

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

  void Note(const library::News& news) final {
    {
      absl::MutexLock lock(&mutex_);
      if (const absl::Status valid = news.tokens ? pass_.Check() : absl::OkStatus(); !valid.ok())
        End(valid);
      OnNews(news);
    }
    Advance();
  }

 protected:
  const library::Caller& caller() const { return pass_.caller(); }
  // For RequestCall, if there is only one.
  Request* only_request() { return &request_; }
  bool busy() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return busy_; }

  // A tag that keeps the stream alive until it comes back.
  void* Then(StreamHost::Completion& completion, StreamHost::Completion handler) {
    completion = [self = this->shared_from_this(), run = std::move(handler)](bool ok) { run(ok); };
    return &completion;
  }

  void Schedule(std::function<void()> job) {
    host().pool().Schedule(caller().name, [self = this->shared_from_this(), run = std::move(job)] {
      const model::Cancellation::Scope scope(&self->cancellation_);
      run();
    });
  }

  // Gives it work after this long, unless an alarm is set already.
  void WakeIn(double seconds) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (alarm_set_ || ending_) return;
    rung_ |= seconds <= 0;
    if (rung_) return;
    alarm_set_ = true;
    const auto micros = static_cast<int64_t>(std::ceil(seconds * 1e6));
    alarm_.Set(
        &host().queue(),
        gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), gpr_time_from_micros(micros, GPR_TIMESPAN)),
        Then(ringing_, [this](bool) { OnAlarm(); }));
  }

  // Whether the alarm has rung since this was last called, which Work must do.
  bool TakeRing() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return std::exchange(rung_, false); }

  // Under the lock, so that no read starts after the call is finished.
  void ReadNext() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (!ending_) call_.Read(&request_, Then(reading_, [this](bool ok) { OnRead(ok); }));
  }

  // As Close, for a caller that goes on to Advance or Release.
  void End(const absl::Status& status) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (!ending_) ending_ = status;
  }

  void Write(const Response& response) {
    if (const absl::Status valid = pass_.Check(); !valid.ok()) return Release(valid);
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
      if (busy_ || !(ending_ || rung_ || HasWork())) return;
      busy_ = true;
      ending = ending_;
      if (ending && alarm_set_) alarm_.Cancel();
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
  virtual void OnNews(const library::News& /*news*/) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {}

  static absl::Status Cancelled() {
    return model::Error(v1::ERROR_REASON_CANCELLED, "the stream was closed");
  }

  void OnCall(bool ok) {
    if (!ok) return;
    AwaitNextCall();
    // A call that was cancelled at once may be done already.
    if (!done_) return;
    host().gate().meter().BeginStream(MethodOf<Request>());
    metered_ = true;
    const absl::Status admitted = Admit();
    host().Enter(this->shared_from_this());
    {
      absl::MutexLock lock(&mutex_);
      // Its token may have ended before it could be told.
      if (const absl::Status valid = admitted.ok() ? pass_.Check() : admitted; !valid.ok())
        End(valid);
      if constexpr (std::is_same_v<Call, grpc::ServerAsyncWriter<Response>>) {
        OnRequest(&request_);
      } else {
        ReadNext();
      }
    }
    Advance();
  }

  absl::Status Admit() {
    ASSIGN_OR_RETURN(pass_, host().gate().Admit(context_, v1::ROLE_READER));
    RETURN_IF_ERROR(host().gate().quotas().Take(caller().name, Load::kStream, 0));
    counted_ = true;
    return CheckRequest();  // That of a two-way call is still empty.
  }

  absl::Status CheckRequest() { return CheckFieldsAreKnown(request_, host().gate().version()); }

  void OnAlarm() {
    {
      absl::MutexLock lock(&mutex_);
      alarm_set_ = false;
      rung_ = true;
    }
    Advance();
  }

  void OnRead(bool ok) {
    if (!ok || !host().library().is_shared()) return Deliver(ok);
    // Its client may have just written through another server.
    Schedule([this] {
      const absl::Status caught_up = host().library().CatchUp();
      caught_up.ok() ? Deliver(true) : Close(caught_up);
    });
  }

  void Deliver(bool ok) {
    if (const absl::Status known = ok ? CheckRequest() : absl::OkStatus(); !known.ok())
      return Close(known);
    {
      absl::MutexLock lock(&mutex_);
      OnRequest(ok ? &request_ : nullptr);
    }
    Advance();
  }

  void OnDone() {
    const std::shared_ptr<Guest> self = this->shared_from_this();
    Close(Cancelled());
    if (counted_) host().gate().quotas().Return(caller().name, Load::kStream, 0);
    if (metered_) {
      absl::MutexLock lock(&mutex_);
      host().gate().meter().EndStream(MethodOf<Request>(), *ending_);
    }
    host().Leave(self);
  }

  grpc::ServerContext context_;
  Call call_;
  StreamHost::Completion reading_;
  StreamHost::Completion writing_;
  StreamHost::Completion done_;
  StreamHost::Completion ringing_;
  Request request_;
  Pass pass_;  // Set before it enters the host.
  bool counted_ = false;
  bool metered_ = false;
  model::Cancellation cancellation_{[this] {
    absl::MutexLock lock(&mutex_);
    return ending_.value_or(absl::OkStatus());
  }};

  grpc::Alarm alarm_ ABSL_GUARDED_BY(mutex_);
  bool alarm_set_ ABSL_GUARDED_BY(mutex_) = false;
  bool rung_ ABSL_GUARDED_BY(mutex_) = false;
  bool busy_ ABSL_GUARDED_BY(mutex_) = false;  // For good, once finished.
  std::optional<absl::Status> ending_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_STREAM_H_
