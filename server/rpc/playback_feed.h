#ifndef PEGBAR_SERVER_RPC_PLAYBACK_FEED_H_
#define PEGBAR_SERVER_RPC_PLAYBACK_FEED_H_

#include <optional>

#include "absl/status/statusor.h"
#include "pegbar/v1/playback_service.pb.h"
#include "server/eval/evaluator.h"
#include "server/library/reader.h"
#include "server/tools/playback.h"

// The answers of PlaybackService.

namespace pegbar::rpc {

absl::StatusOr<v1::EvaluatePlaybackResponse> Answer(const library::Reader& reader,
                                                    const v1::EvaluatePlaybackRequest& request);

// The messages of one playback stream. `clock` is the seconds since its first request came, and
// never goes back. Not thread-safe.
class PlaybackFeed {
 public:
  // These two return whether they made a message. After an error, drop the feed.
  absl::StatusOr<bool> Take(const model::Snapshot& head, v1::StreamPlaybackRequest request,
                            double clock);
  // In real time: makes the latest pose that is due, unless it has been made.
  absl::StatusOr<bool> Tick(const model::Snapshot& head, double clock);

  // The clock at which Tick next has something to do. Nothing on the client's clock, or while there
  // is no subject.
  std::optional<double> NextTick() const;

  // The head has another draft over it from now on.
  void NoteDraft() { performance_.reset(); }

  const v1::StreamPlaybackResponse& message() const { return message_; }

 private:
  // The count of the next pose in real time, were it made at `clock` or as soon after as it is due.
  double TickAt(double clock) const;
  absl::Status AddCue(const model::Snapshot& head, v1::Cue cue, double clock);
  absl::Status Compile(const model::Snapshot& head, double time);
  absl::Status MakePose(const model::Snapshot& head, double time);

  std::optional<tools::Playback> playback_;
  double poses_per_second_ = 0;
  double next_tick_ = 0;
  // Both until a cue comes or the head moves.
  std::optional<tools::Performance> performance_;
  std::optional<eval::Evaluator> evaluator_;
  uint64_t layout_sent_ = 0;
  v1::StreamPlaybackResponse message_;
};

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_PLAYBACK_FEED_H_
