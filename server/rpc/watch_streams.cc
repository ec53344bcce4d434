#include "server/rpc/watch_streams.h"

#include <algorithm>
#include <chrono>
#include <optional>

#include "server/library/watch_feed.h"
#include "server/rpc/stream.h"

namespace pegbar::rpc {
namespace {

using Clock = std::chrono::steady_clock;
using MaybeMessage = absl::StatusOr<std::optional<v1::WatchResponse>>;

// In seconds.
constexpr double kUsualProgress = 5;
constexpr double kShortestProgress = 0.05;
constexpr double kLongestProgress = 3'600;
constexpr double kBetweenLooksAtTeam = 1;  // Nobody announces an expiry.

class WatchStream final : public Stream<v1::WatchRequest, v1::WatchResponse,
                                        grpc::ServerAsyncWriter<v1::WatchResponse>> {
 public:
  WatchStream(StreamHost& host, AsyncHistoryService& service) : Stream(host), service_(service) {}

 private:
  void RequestCall(grpc::ServerContext& context, Call& call, void* tag) override {
    service_.RequestWatch(&context, only_request(), &call, &host().queue(), &host().queue(), tag);
  }

  void AwaitNextCall() override { ServeStreams(host(), service_); }

  void OnRequest(v1::WatchRequest* request) override ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    with_team_ = request->with_team();
    if (request->progress_seconds() != 0) progress_ = request->progress_seconds();
    if (!(progress_ >= kShortestProgress) || progress_ > kLongestProgress) {
      End(model::InvalidValue("the time between progress marks is ", progress_,
                              " seconds; it must be from 0.05 to 3600"));
    }
    behind_ = true;
    last_progress_ = Clock::now();
  }

  void OnNews(const library::News& news) override ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    team_stale_ |= news.team && with_team_;
    // A busy stream looks at the head when it is done. An idle one leaves its feed alone.
    if (!news.commit || busy() || !started_) return;
    const std::set<model::Id>* concerns = feed_.concerns();
    behind_ |= !concerns || std::ranges::any_of(news.changed, [&](const model::Id& id) {
      return concerns->contains(id);
    });
  }

  bool HasWork() const override ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return behind_ || team_stale_;
  }

  void Work() override {
    const MaybeMessage message = Next();
    if (!message.ok()) return Release(message.status());
    const std::optional<v1::WatchResponse>& made = *message;
    made ? Write(*made) : Release(absl::OkStatus());
  }

  MaybeMessage Next() {
    // The team and the commits take turns, so that a flood of one does not hold up the other.
    const bool teams_turn = !std::exchange(sent_team_, false) && !feed_.in_commit();
    bool look_at_team = false;
    {
      absl::MutexLock lock(&mutex_);
      team_stale_ |= TakeRing() && with_team_;
      if (teams_turn) look_at_team = std::exchange(team_stale_, false);
    }
    const library::Reader reader(host().library(), caller());
    if (!std::exchange(started_, true)) return feed_.Start(reader, *only_request());
    std::optional<v1::WatchResponse> message;
    if (look_at_team) {
      ASSIGN_OR_RETURN(message, feed_.NextTeam(reader));
      sent_team_ = message.has_value();
      if (message) return message;
    }
    ASSIGN_OR_RETURN(message, feed_.NextCommit(reader));
    if (!message && SecondsToProgress() <= 0) message = feed_.Progress(reader);
    if (message) last_progress_ = Clock::now();
    return message;
  }

  double SecondsToProgress() const {
    return progress_ - std::chrono::duration<double>(Clock::now() - last_progress_).count();
  }

  void OnIdle() override ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    behind_ = feed_.revision() < host().library().Head().revision();
    WakeIn(std::min(SecondsToProgress(), with_team_ ? kBetweenLooksAtTeam : kLongestProgress));
  }

  AsyncHistoryService& service_;
  library::WatchFeed feed_;
  bool started_ = false;
  bool sent_team_ = false;
  double progress_ = kUsualProgress;  // Set before any work.
  Clock::time_point last_progress_;

  bool with_team_ ABSL_GUARDED_BY(mutex_) = false;
  bool behind_ ABSL_GUARDED_BY(mutex_) = false;
  bool team_stale_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace

void ServeStreams(StreamHost& host, AsyncHistoryService& service) {
  std::make_shared<WatchStream>(host, service)->AwaitCall();
}

}  // namespace pegbar::rpc
