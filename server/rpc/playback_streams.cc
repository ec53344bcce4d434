#include "server/rpc/playback_streams.h"

#include <algorithm>
#include <chrono>
#include <deque>
#include <optional>

#include "server/rpc/playback_feed.h"
#include "server/rpc/stream.h"

namespace pegbar::rpc {
namespace {

// With this much unanswered, reading stops, and flow control holds the client back.
constexpr size_t kMaxInboxBytes = size_t{64} << 10;
// In seconds. A longer wait is made of several.
constexpr double kLongestAlarm = 3'600;

// Requests are answered in order. In real time, an alarm is set whenever the stream is idle, so the
// poses that fall due during a write are left out.
class PlaybackStream final : public Stream<v1::StreamPlaybackRequest, v1::StreamPlaybackResponse> {
 public:
  PlaybackStream(StreamHost& host, AsyncPlaybackService& service)
      : Stream(host), service_(service) {}

 private:
  struct Letter {
    v1::StreamPlaybackRequest request;
    double clock;  // When it came.
    size_t bytes;
  };

  void RequestCall(grpc::ServerContext& context, Call& call, void* tag) override {
    service_.RequestStreamPlayback(&context, &call, &host().queue(), &host().queue(), tag);
  }

  void AwaitNextCall() override { ServeStreams(host(), service_); }

  // Seconds since it was first read.
  double ReadClock() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const auto now = std::chrono::steady_clock::now();
    if (!started_) started_ = now;
    return std::chrono::duration<double>(now - *started_).count();
  }

  void OnRequest(v1::StreamPlaybackRequest* request) override
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (!request) {
      client_done_ = true;
      return;
    }
    if (!started_) library_ = request->library();
    const size_t bytes = sizeof(Letter) + request->ByteSizeLong();
    inbox_.push_back({std::move(*request), ReadClock(), bytes});
    inbox_bytes_ += bytes;
    paused_ = inbox_bytes_ >= kMaxInboxBytes;
    if (!paused_) ReadNext();
  }

  bool HasWork() const override ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return !inbox_.empty() || client_done_;
  }

  void Work() override {
    const absl::StatusOr<bool> has_message = TakeTurn();
    has_message.value_or(false) ? Write(feed_.message()) : Release(has_message.status());
  }

  // Takes the requests that are waiting, up to one that has an answer, and then looks at the clock.
  // Later ones wait for the next turn, so that a flood of them holds up no pose.
  absl::StatusOr<bool> TakeTurn() {
    size_t waiting = 0;
    double clock = 0;
    {
      absl::MutexLock lock(&mutex_);
      if (inbox_.empty() && client_done_) {
        End(absl::OkStatus());
        return false;
      }
      waiting = inbox_.size();
      clock = ReadClock();
      TakeRing();
    }
    const library::Reader reader(host().library(), caller());
    ASSIGN_OR_RETURN(model::Snapshot head, reader.Preview(library_, draft_));
    for (; waiting > 0; --waiting) {
      Letter letter = TakeLetter();
      if (letter.request.has_draft()) {
        draft_ = std::move(*letter.request.mutable_draft());
        ASSIGN_OR_RETURN(head, reader.Preview(library_, draft_));
        feed_.NoteDraft();
      }
      ASSIGN_OR_RETURN(const bool answered,
                       feed_.Take(head, std::move(letter.request), letter.clock));
      if (answered) return true;
    }
    return feed_.Tick(head, clock);
  }

  Letter TakeLetter() {
    absl::MutexLock lock(&mutex_);
    Letter letter = std::move(inbox_.front());
    inbox_.pop_front();
    inbox_bytes_ -= letter.bytes;
    if (paused_ && inbox_bytes_ < kMaxInboxBytes) {
      paused_ = false;
      ReadNext();
    }
    return letter;
  }

  void OnIdle() override ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const std::optional<double> due = feed_.NextTick();
    if (due) WakeIn(std::min(*due - ReadClock(), kLongestAlarm));
  }

  AsyncPlaybackService& service_;
  std::string library_;  // Set before any work.
  v1::Draft draft_;
  PlaybackFeed feed_;

  std::deque<Letter> inbox_ ABSL_GUARDED_BY(mutex_);
  size_t inbox_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  bool paused_ ABSL_GUARDED_BY(mutex_) = false;
  bool client_done_ ABSL_GUARDED_BY(mutex_) = false;
  std::optional<std::chrono::steady_clock::time_point> started_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

void ServeStreams(StreamHost& host, AsyncPlaybackService& service) {
  std::make_shared<PlaybackStream>(host, service)->AwaitCall();
}

}  // namespace pegbar::rpc
