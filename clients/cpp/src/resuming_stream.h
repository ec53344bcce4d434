#ifndef PEGBAR_CLIENTS_CPP_SRC_RESUMING_STREAM_H_
#define PEGBAR_CLIENTS_CPP_SRC_RESUMING_STREAM_H_

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "clients/cpp/src/connection.h"
#include "clients/cpp/src/status.h"

namespace pegbar::client {

// After kBroken, the next message is the first of a new call.
enum class Arrival { kMessage, kTimeout, kBroken };

// An endless streaming call that is made anew when it breaks. Its owner keeps the opening request
// up to date. One thread at a time reads; any may call the other methods, which never wait.
template <typename Request, typename Reply>
class ResumingStream {
 public:
  ResumingStream(Connection connection, Request opening)
      : connection_(std::move(connection)), opening_(std::move(opening)) {
    absl::MutexLock lock(&mutex_);
    Open();
  }

  const Connection& connection() const { return connection_; }

  Request opening() const {
    absl::MutexLock lock(&mutex_);
    return opening_;
  }

  void Amend(absl::FunctionRef<void(Request& opening)> amend) {
    absl::MutexLock lock(&mutex_);
    amend(opening_);
  }

  // Tells the present call, if there is one. `amend` has the same effect on later ones.
  void Write(const Request& request, absl::FunctionRef<void(Request& opening)> amend) {
    absl::MutexLock lock(&mutex_);
    amend(opening_);
    if (call_) call_->Write(request, /*last=*/false);
  }

  // As Write, for a request that follows from the opening one. If `revise` fails, none is sent.
  absl::Status Revise(absl::FunctionRef<absl::Status(Request& opening, Request& request)> revise) {
    absl::MutexLock lock(&mutex_);
    Request request;
    RETURN_IF_ERROR(revise(opening_, request));
    if (call_) call_->Write(request, /*last=*/false);
    return absl::OkStatus();
  }

  void Cancel() {
    absl::MutexLock lock(&mutex_);
    cancelled_ = true;
    if (call_) call_->Cancel();
  }

  // Once it has failed, says so every time.
  absl::StatusOr<Arrival> Read(Reply& reply, absl::Time deadline) {
    RETURN_IF_ERROR(failure_);
    const absl::StatusOr<Stream*> call = AwaitCall(deadline);
    RETURN_IF_ERROR(call.status());
    if (*call == nullptr) return Arrival::kTimeout;
    const auto event = (*call)->Read(reply, deadline);
    if (!event.ok()) return Break(event.status());
    if (*event == Stream::Event::kTimeout) return Arrival::kTimeout;
    if (*event == Stream::Event::kEnd) {
      return Break(absl::UnavailableError("The server ended the stream."));
    }
    if (!answered_at_) answered_at_ = absl::Now();
    return Arrival::kMessage;
  }

 private:
  // A call that breaks sooner after its first message has not ended the outage.
  static constexpr absl::Duration kSteady = absl::Seconds(1);

  void Open() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    call_ = connection_.Open(*Request::descriptor(), Reply::default_instance());
    call_->Write(opening_, /*last=*/!MethodOf(*Request::descriptor()).client_streaming());
  }

  // Null if the next attempt is not due by the deadline.
  absl::StatusOr<Stream*> AwaitCall(absl::Time deadline) {
    absl::MutexLock lock(&mutex_);
    if (!call_) {
      mutex_.AwaitWithDeadline(absl::Condition(&cancelled_), std::min(deadline, next_attempt_));
    }
    if (cancelled_) return absl::CancelledError("The stream was cancelled.");
    if (!call_ && next_attempt_ <= deadline) Open();
    return call_.get();
  }

  absl::StatusOr<Arrival> Break(const absl::Status& status) {
    if (answered_at_ && absl::Now() - *answered_at_ > kSteady) outage_ = {};
    answered_at_.reset();
    {
      absl::MutexLock lock(&mutex_);
      call_.reset();
    }
    const std::optional<absl::Time> next = connection_.NextAttempt(status, outage_);
    if (!next) {
      failure_ = status;
      return status;
    }
    next_attempt_ = *next;
    return Arrival::kBroken;
  }

  const Connection connection_;

  // The reader's.
  Outage outage_;
  absl::Time next_attempt_;
  std::optional<absl::Time> answered_at_;
  absl::Status failure_;

  mutable absl::Mutex mutex_;
  Request opening_ ABSL_GUARDED_BY(mutex_);
  // Only the reader replaces it.
  std::unique_ptr<Stream> call_ ABSL_GUARDED_BY(mutex_);
  bool cancelled_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENTS_CPP_SRC_RESUMING_STREAM_H_
