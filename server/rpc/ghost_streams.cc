#include "server/rpc/ghost_streams.h"

#include <algorithm>
#include <optional>

#include "server/rpc/ghost_feed.h"
#include "server/rpc/stream.h"

namespace pegbar::rpc {
namespace {

constexpr double kSecondsBetweenLooks = 1;

// Only the latest query, playhead and draft are kept, so a slow client skips the states between.
class GhostStream final : public Stream<v1::StreamGhostsRequest, v1::StreamGhostsResponse> {
 public:
  GhostStream(StreamHost& host, AsyncGhostService& service) : Stream(host), service_(service) {}

 private:
  void OnNews(const library::News& news) override ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    // A set in the making, or one with a draft, may depend on anything.
    stale_ |= news.commit &&
              (busy() || follows_all_ ||
               std::ranges::find_first_of(news.changed, dependencies_) != news.changed.end());
    stale_ |= news.team && (busy() || follows_team_);
  }

  void RequestCall(grpc::ServerContext& context, Call& call, void* tag) override {
    service_.RequestStreamGhosts(&context, &call, &host().queue(), &host().queue(), tag);
  }

  void AwaitNextCall() override { ServeStreams(host(), service_); }

  void OnRequest(v1::StreamGhostsRequest* request) override ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (request && !started_) library_ = request->library();
    if (request && request->has_query()) {
      query_ = std::move(*request->mutable_query());
      playhead_.reset();
      started_ = true;
    }
    if (!started_) End(model::InvalidValue("the first message needs a query"));
    if (!request) {
      // A client that has stopped writing can acknowledge nothing more.
      acknowledged_.reset();
      return;
    }
    if (request->has_playhead()) playhead_ = request->playhead();
    if (request->has_draft()) draft_ = std::move(*request->mutable_draft());
    if (request->has_acknowledged_set()) acknowledged_ = request->acknowledged_set();
    ReadNext();
  }

  bool HasWork() const override ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return (stale_ || query_ || playhead_ || draft_) && IsAwaited();
  }

  bool IsAwaited() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return !acknowledged_ || *acknowledged_ >= sets_sent_;
  }

  void Work() override {
    bool asked = false;
    {
      absl::ReleasableMutexLock lock(&mutex_);
      stale_ |= TakeRing();
      if (!IsAwaited()) {
        lock.Release();
        return Release(absl::OkStatus());
      }
      asked = query_ || playhead_ || draft_;
      if (draft_) shown_ = *std::exchange(draft_, std::nullopt);
      if (query_) feed_.SetQuery(*std::exchange(query_, std::nullopt));
      if (playhead_) feed_.SetPlayhead(*std::exchange(playhead_, std::nullopt));
      stale_ = false;
    }
    const absl::StatusOr<model::Snapshot> head =
        reader_.emplace(host().library(), caller()).Preview(library_, shown_);
    const absl::StatusOr<bool> is_new =
        head.ok() ? feed_.Start(*reader_, *head, asked) : head.status();
    is_new.value_or(false) ? Write(feed_.message()) : Release(is_new.status());
  }

  void OnWritten() override {
    if (!feed_.message().continued()) {
      Release(absl::OkStatus());
      return;
    }
    Schedule([this] {
      const absl::Status status = feed_.Continue();
      status.ok() ? Write(feed_.message()) : Release(status);
    });
  }

  void OnIdle() override ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    feed_.Rest();
    reader_.reset();
    follows_all_ = !shown_.edits().empty() || feed_.has_draft() || !feed_.knows_dependencies();
    follows_team_ = feed_.follows_team();
    // Nobody announces that a presence has expired.
    if (feed_.follows_team() && feed_.has_draft() && !stale_) WakeIn(kSecondsBetweenLooks);
    dependencies_ = feed_.dependencies();
    sets_sent_ = feed_.message().set_number();
  }

  AsyncGhostService& service_;
  std::string library_;  // Set before any work.
  v1::Draft shown_;
  std::optional<library::Reader> reader_;  // While a set is made and sent.
  GhostFeed feed_;

  bool started_ ABSL_GUARDED_BY(mutex_) = false;
  bool stale_ ABSL_GUARDED_BY(mutex_) = false;
  std::optional<v1::GhostQuery> query_ ABSL_GUARDED_BY(mutex_);  // Not yet answered.
  std::optional<double> playhead_ ABSL_GUARDED_BY(mutex_);       // Likewise.
  std::optional<v1::Draft> draft_ ABSL_GUARDED_BY(mutex_);       // Likewise.
  bool follows_all_ ABSL_GUARDED_BY(mutex_) = false;
  bool follows_team_ ABSL_GUARDED_BY(mutex_) = false;
  std::optional<int64_t> acknowledged_ ABSL_GUARDED_BY(mutex_);
  int64_t sets_sent_ ABSL_GUARDED_BY(mutex_) = 0;
  std::vector<model::Id> dependencies_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

void ServeStreams(StreamHost& host, AsyncGhostService& service) {
  std::make_shared<GhostStream>(host, service)->AwaitCall();
}

}  // namespace pegbar::rpc
