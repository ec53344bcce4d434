#ifndef PEGBAR_CLIENT_PLAYBACK_H_
#define PEGBAR_CLIENT_PLAYBACK_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "pegbar/client/edits.h"
#include "pegbar/client/options.h"
#include "pegbar/client/poses.h"
#include "pegbar/v1/playback_service.pb.h"

namespace pegbar::client {

class Stream;

struct PlaybackOptions {
  // Above 0: the server keeps the clock and sends this many poses a second. 0: the caller keeps it.
  double poses_per_second = 0;
  // Played before any pose is made.
  std::optional<v1::Cue> first_cue;
  // As for SetDraft.
  Edits draft;
};

struct PlaybackPose {
  double time = 0;  // In seconds.
  Poses pose;       // One.
};

// Clips played one after another with fades, at the library's head. Destroying it ends the call. It
// may outlive its Client. One thread at a time calls Next or PoseAt; the other methods may be
// called from any thread, and never wait. An error is final: open another stream.
class PlaybackStream {
 public:
  PlaybackStream(PlaybackStream&&) noexcept;
  PlaybackStream& operator=(PlaybackStream&&) noexcept;
  ~PlaybackStream();

  // A cue without a time starts at that of the latest pose asked for, or in real time when it
  // arrives. If it is refused, the next read says why.
  void Play(const v1::Cue& cue);
  // Later poses show these edits over the head. None ends the preview. If they cannot be applied,
  // the next read says why. The request id is as for GhostStream.
  void SetDraft(const Edits& draft, const std::string& request_id = {});
  // On the caller's clock: asks for a pose, which Next gives in its turn.
  void RequestPose(double seconds);
  // Makes a read fail with CANCELLED, even one that is already waiting.
  void Cancel();

  // Waits for a pose, and gives nothing if none came in time. In real time it gives the newest that
  // has come, so a slow reader does not fall behind.
  absl::StatusOr<std::optional<PlaybackPose>> Next(
      absl::Duration timeout = absl::InfiniteDuration());
  // On the caller's clock: asks for a pose and waits for it, within the client's timeout. Unread
  // poses of other times are dropped.
  absl::StatusOr<Poses> PoseAt(double seconds);

 private:
  friend class Client;
  PlaybackStream(std::unique_ptr<Stream> stream, const v1::PoseQuery& query,
                 const PlaybackOptions& options, const ClientOptions& client);

  absl::StatusOr<std::optional<PlaybackPose>> ReadOne(absl::Time deadline);

  std::unique_ptr<Stream> stream_;
  bool real_time_;
  absl::Duration timeout_;
  std::shared_ptr<const Layout> layout_;
};

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENT_PLAYBACK_H_
