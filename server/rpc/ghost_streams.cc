#include "server/rpc/ghost_streams.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "server/model/error.h"
#include "server/rpc/call.h"
#include "server/rpc/ghost_feed.h"

namespace pegbar::rpc {
namespace {

// What a tag in the queue points to. It is emptied as it is called.
using Completion = std::function<void(bool ok)>;

absl::Status Cancelled() {
  return model::Error(v1::ERROR_REASON_CANCELLED, "the stream was closed");
}

}  // namespace

// Requests and commits only leave notes. Whoever finds the stream idle makes it busy, and until it
// is idle again, that one chain of jobs and writes owns the feed and the writing side of the call.
class GhostStreams::Stream : public std::enable_shared_from_this<Stream> {
 public:
  explicit Stream(GhostStreams& owner) : owner_(owner), call_(&context_) {
    absl::MutexLock lock(&owner_.mutex_);
    ++owner_.alive_;
  }
  ~Stream() {
    absl::MutexLock lock(&owner_.mutex_);
    --owner_.alive_;
  }

  void AwaitCall() {
    // This tag comes back only for a call that starts, which the set of open streams keeps alive.
    done_ = [this](bool) { OnDone(); };
    context_.AsyncNotifyWhenDone(&done_);
    owner_.service_.RequestStreamGhosts(&context_, &call_, &owner_.queue_, &owner_.queue_,
                                        Then(reading_, &Stream::OnCall));
  }

  void NoteCommit(std::span<const model::Id> changed) {
    {
      absl::MutexLock lock(&mutex_);
      // A set in the making may turn out to depend on anything.
      if (!busy_ && std::ranges::find_first_of(changed, dependencies_) == changed.end()) return;
      stale_ = true;
    }
    Advance();
  }

  void Close(const absl::Status& status) {
    {
      absl::MutexLock lock(&mutex_);
      if (!ending_) ending_ = status;
    }
    Advance();
  }

 private:
  // A tag that keeps the stream alive until it comes back.
  void* Then(Completion& completion, void (Stream::*handler)(bool)) {
    completion = std::bind_front(handler, shared_from_this());
    return &completion;
  }

  void OnCall(bool ok) {
    if (!ok) return;
    std::make_shared<Stream>(owner_)->AwaitCall();
    // A call that was cancelled at once may be done already.
    if (!done_) return;
    call_.Read(&request_, Then(reading_, &Stream::OnRead));
    absl::MutexLock lock(&owner_.mutex_);
    owner_.open_.insert(shared_from_this());
  }

  void OnRead(bool ok) {
    {
      absl::MutexLock lock(&mutex_);
      if (ok && request_.has_query()) {
        query_ = std::move(*request_.mutable_query());
        playhead_.reset();
        started_ = true;
      }
      if (ok && request_.has_playhead()) playhead_ = request_.playhead();
      if (ok && request_.has_acknowledged_set()) acknowledged_ = request_.acknowledged_set();
      // A client that has stopped writing can acknowledge nothing more.
      if (!ok) acknowledged_.reset();
      if (!started_ && !ending_) ending_ = model::InvalidValue("the first message needs a query");
      // Under the lock, so that no read starts after the call is finished.
      if (ok && !ending_) call_.Read(&request_, Then(reading_, &Stream::OnRead));
    }
    Advance();
  }

  void Write() { call_.Write(feed_.message(), Then(writing_, &Stream::OnWritten)); }

  void OnWritten(bool ok) {
    if (!ok || !feed_.message().continued()) {
      Release(ok ? absl::OkStatus() : Cancelled());
      return;
    }
    owner_.pool_.Schedule([self = shared_from_this()] {
      const absl::Status status = self->feed_.Continue();
      status.ok() ? self->Write() : self->Release(status);
    });
  }

  void OnDone() {
    const std::shared_ptr<Stream> self = shared_from_this();
    Close(Cancelled());
    absl::MutexLock lock(&owner_.mutex_);
    owner_.open_.erase(self);
  }

  void Advance() {
    std::optional<absl::Status> ending;
    {
      absl::MutexLock lock(&mutex_);
      const bool wanted = stale_ || query_ || playhead_;
      const bool allowed = !acknowledged_ || *acknowledged_ >= sets_sent_;
      if (busy_ || !(ending_ || (wanted && allowed))) return;
      busy_ = true;
      ending = ending_;
    }
    if (ending) {
      writing_ = [self = shared_from_this()](bool) {};
      call_.Finish(Conclude(context_, *ending), &writing_);
    } else {
      owner_.pool_.Schedule([self = shared_from_this()] { self->SendSet(); });
    }
  }

  void SendSet() {
    bool asked = false;
    {
      absl::MutexLock lock(&mutex_);
      asked = query_ || playhead_;
      if (query_) feed_.SetQuery(*std::exchange(query_, std::nullopt));
      if (playhead_) feed_.SetPlayhead(*std::exchange(playhead_, std::nullopt));
      stale_ = false;
    }
    const absl::StatusOr<bool> is_new = feed_.Start(owner_.library_.Head(), asked);
    is_new.value_or(false) ? Write() : Release(is_new.status());
  }

  void Release(const absl::Status& status) {
    {
      absl::MutexLock lock(&mutex_);
      if (!status.ok() && !ending_) ending_ = status;
      dependencies_ = feed_.dependencies();
      sets_sent_ = feed_.message().set_number();
      busy_ = false;
    }
    Advance();
  }

  GhostStreams& owner_;
  grpc::ServerContext context_;
  grpc::ServerAsyncReaderWriter<v1::StreamGhostsResponse, v1::StreamGhostsRequest> call_;
  Completion reading_;
  Completion writing_;
  Completion done_;
  v1::StreamGhostsRequest request_;
  GhostFeed feed_;

  absl::Mutex mutex_;
  bool busy_ ABSL_GUARDED_BY(mutex_) = false;  // For good, once finished.
  bool started_ ABSL_GUARDED_BY(mutex_) = false;
  bool stale_ ABSL_GUARDED_BY(mutex_) = false;
  std::optional<v1::GhostQuery> query_ ABSL_GUARDED_BY(mutex_);  // Not yet answered.
  std::optional<double> playhead_ ABSL_GUARDED_BY(mutex_);       // Likewise.
  std::optional<int64_t> acknowledged_ ABSL_GUARDED_BY(mutex_);
  int64_t sets_sent_ ABSL_GUARDED_BY(mutex_) = 0;
  std::vector<model::Id> dependencies_ ABSL_GUARDED_BY(mutex_);
  std::optional<absl::Status> ending_ ABSL_GUARDED_BY(mutex_);
};

GhostStreams::GhostStreams(library::Library& library, Service& service,
                           grpc::ServerCompletionQueue& queue)
    : library_(library), service_(service), queue_(queue), poller_([&queue] {
        void* tag = nullptr;
        bool ok = false;
        while (queue.Next(&tag, &ok)) std::exchange(*static_cast<Completion*>(tag), nullptr)(ok);
      }) {
  library_.SetListener([this](std::span<const model::Id> changed) {
    for (const auto& stream : All()) stream->NoteCommit(changed);
  });
  std::make_shared<Stream>(*this)->AwaitCall();
}

GhostStreams::~GhostStreams() {
  library_.SetListener(nullptr);
  const auto all_gone = [this]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return alive_ == 0; };
  mutex_.LockWhen(absl::Condition(&all_gone));
  mutex_.Unlock();
  queue_.Shutdown();
  poller_.join();
}

void GhostStreams::CloseAll() {
  const absl::Status stopping =
      model::Error(v1::ERROR_REASON_UNAVAILABLE, "the server is stopping");
  for (const auto& stream : All()) stream->Close(stopping);
}

std::vector<std::shared_ptr<GhostStreams::Stream>> GhostStreams::All() {
  absl::MutexLock lock(&mutex_);
  return {open_.begin(), open_.end()};
}

}  // namespace pegbar::rpc
