#ifndef PEGBAR_CLIENT_STREAMS_H_
#define PEGBAR_CLIENT_STREAMS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "pegbar/client/edits.h"
#include "pegbar/client/poses.h"
#include "pegbar/v1/ghost_service.pb.h"

namespace pegbar::client {

class Stream;
template <typename Request, typename Reply>
class ResumingStream;

// Any number of poses, in order and in batches. Destroying it cancels the server's work. It may
// outlive its Client. For one thread at a time.
class PoseStream {
 public:
  PoseStream(PoseStream&&) noexcept;
  PoseStream& operator=(PoseStream&&) noexcept;
  ~PoseStream();

  int64_t revision() const { return revision_; }
  const Layout& layout() const { return *layout_; }
  // Poses in the whole stream.
  int64_t total_count() const { return total_count_; }

  // Waits for the next batch. Gives nothing after the last. An error is final.
  absl::StatusOr<std::optional<Poses>> Next();
  // All the remaining batches as one.
  absl::StatusOr<Poses> Rest();

 private:
  friend class Client;
  PoseStream(std::unique_ptr<Stream> stream, absl::Duration timeout);

  // Takes the first message, which describes the others.
  absl::Status ReadHeader();
  // False after the last batch.
  absl::StatusOr<bool> ReadBatch(v1::Poses& batch);

  std::unique_ptr<Stream> stream_;
  absl::Duration timeout_;
  int64_t revision_ = 0;
  int64_t total_count_ = 0;
  std::shared_ptr<const Layout> layout_;
};

struct GhostSet {
  // The playhead that the set is for. It may lag behind the latest move.
  double playhead = 0;
  Poses ghosts;
};

// Ghosts that follow a playhead and everyone's commits, even across broken connections and restarts
// of the server. Destroying it ends the call. It may outlive its Client. One thread at a time calls
// Next; the other methods may be called from any thread, and never wait.
class GhostStream {
 public:
  GhostStream(GhostStream&&) noexcept;
  GhostStream& operator=(GhostStream&&) noexcept;
  ~GhostStream();

  void MovePlayhead(double frame);
  void SetQuery(const v1::GhostQuery& query);
  // Later sets show these edits over the head. None ends the preview. If they cannot be applied,
  // Next says why. The preview also ends exactly at the caller's commit with this request id.
  void SetDraft(const Edits& draft, const std::string& request_id = {});
  // Makes Next fail with CANCELLED, even one that is already waiting.
  void Cancel();

  // Waits for a new set, and gives nothing if none came in time. The server computes a set only
  // once this has asked for it, so a slow reader skips the states between. An error is final: open
  // another stream.
  absl::StatusOr<std::optional<GhostSet>> Next(absl::Duration timeout = absl::InfiniteDuration());

 private:
  friend class Client;
  using Call = ResumingStream<v1::StreamGhostsRequest, v1::StreamGhostsResponse>;
  explicit GhostStream(std::unique_ptr<Call> call);

  std::unique_ptr<Call> call_;
  std::shared_ptr<const Layout> layout_;
  // What has come of a set that is not yet whole.
  v1::Poses parts_;
  // The set last handed out, until the server has been told.
  std::optional<int64_t> unacknowledged_;
};

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENT_STREAMS_H_
