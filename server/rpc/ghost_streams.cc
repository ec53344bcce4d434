#include "server/rpc/ghost_streams.h"

#include <algorithm>
#include <optional>

#include "server/model/error.h"
#include "server/rpc/call.h"
#include "server/rpc/ghost_feed.h"

namespace pegbar::rpc {

// Requests and commits only leave notes. Whoever finds the stream idle makes it busy, and until it
// is idle again, that one chain of jobs and writes owns the feed and the call.
class GhostStreams::Stream final : public Reactor, public std::enable_shared_from_this<Stream> {
 public:
  Stream(GhostStreams& owner, grpc::CallbackServerContext& context)
      : owner_(owner), context_(context) {}

  void Begin() { StartRead(&request_); }

  void NoteCommit(std::span<const model::Id> changed) {
    {
      absl::MutexLock lock(&mutex_);
      // A set in the making may turn out to depend on anything.
      const bool affected =
          busy_ || std::ranges::find_first_of(changed, dependencies_) != changed.end();
      if (!affected) return;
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
  void OnReadDone(bool ok) override {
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
      // Under the lock, so that no read starts after Finish.
      if (ok && !ending_) StartRead(&request_);
    }
    Advance();
  }

  void OnWriteDone(bool ok) override {
    if (!ok || !feed_.message().continued()) {
      Release(ok ? absl::OkStatus() : Cancelled());
      return;
    }
    owner_.pool_.Schedule([self = shared_from_this()] {
      const absl::Status status = self->feed_.Continue();
      status.ok() ? self->StartWrite(&self->feed_.message()) : self->Release(status);
    });
  }

  void OnCancel() override { Close(Cancelled()); }

  void OnDone() override {
    const std::shared_ptr<Stream> self = shared_from_this();
    absl::MutexLock lock(&owner_.mutex_);
    owner_.streams_.erase(self);
  }

  static absl::Status Cancelled() {
    return model::Error(v1::ERROR_REASON_CANCELLED, "the stream was closed");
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
      Finish(Conclude(context_, *ending));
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
    is_new.value_or(false) ? StartWrite(&feed_.message()) : Release(is_new.status());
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
  grpc::CallbackServerContext& context_;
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

GhostStreams::GhostStreams(library::Library& library) : library_(library) {
  library_.SetListener([this](std::span<const model::Id> changed) {
    for (const auto& stream : All()) stream->NoteCommit(changed);
  });
}

GhostStreams::~GhostStreams() { library_.SetListener(nullptr); }

GhostStreams::Reactor* GhostStreams::Open(grpc::CallbackServerContext& context) {
  const auto stream = std::make_shared<Stream>(*this, context);
  stream->Begin();
  absl::MutexLock lock(&mutex_);
  streams_.insert(stream);
  return stream.get();
}

void GhostStreams::CloseAll() {
  const absl::Status stopping =
      model::Error(v1::ERROR_REASON_UNAVAILABLE, "the server is stopping");
  for (const auto& stream : All()) stream->Close(stopping);
}

std::vector<std::shared_ptr<GhostStreams::Stream>> GhostStreams::All() {
  absl::MutexLock lock(&mutex_);
  return {streams_.begin(), streams_.end()};
}

}  // namespace pegbar::rpc
