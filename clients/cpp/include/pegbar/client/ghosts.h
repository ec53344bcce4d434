#ifndef PEGBAR_CLIENT_GHOSTS_H_
#define PEGBAR_CLIENT_GHOSTS_H_

#include <Eigen/Core>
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

template <typename Request, typename Reply>
class ResumingStream;

// A pose for each ghost, by frame and then by series. What it has from Poses is without offsets.
// `ghost` is a position in frames(), and is not checked.
class GhostSet : public Poses {
 public:
  // `message` has the numbers of every ghost. Fails if they do not fit the layouts. A null
  // `value_layout` means no values.
  static absl::StatusOr<GhostSet> Create(int64_t revision, double playhead,
                                         std::shared_ptr<const Layout> layout,
                                         std::shared_ptr<const Layout> value_layout,
                                         v1::GhostSet message);

  // The one that the set is for. In a stream it may lag behind the latest move.
  double playhead() const { return playhead_; }
  // Its series, side, weight and offset, and whether it is stale. In a stream, `same_as` is where
  // the set before had the same numbers.
  const v1::Ghost& header(int ghost) const { return message_.ghosts(ghost); }
  // One for each series of the settings.
  const google::protobuf::RepeatedPtrField<v1::SeriesState>& series() const {
    return message_.series();
  }
  // A row for each ghost, of the cels and other values that the settings ask for. It has no targets
  // if there are none, or if the poses are property values themselves.
  const Poses& properties() const { return properties_; }

  // Zero if it has none.
  Eigen::Vector3f WorldOffset(int ghost) const;
  // As fractions of the viewport's width and height, to add after projection.
  Eigen::Vector2f ScreenOffset(int ghost) const;
  // Matrix and Position with the world offset added: where to draw. Not for local transforms.
  Affine PlacedMatrix(int ghost, int target) const;
  Eigen::Vector3f PlacedPosition(int ghost, int target) const;

 private:
  GhostSet(Poses poses, Poses properties, double playhead, v1::GhostSet message);

  Poses properties_;
  double playhead_;
  v1::GhostSet message_;  // Without its numbers.
};

// Ghosts that follow a playhead and everyone's commits, even across broken connections and restarts
// of the server. Destroying it ends the call. It may outlive its Client. One thread at a time calls
// Next; the other methods may be called from any thread, and only Refresh waits.
class GhostStream {
 public:
  GhostStream(GhostStream&&) noexcept;
  GhostStream& operator=(GhostStream&&) noexcept;
  ~GhostStream();

  void MovePlayhead(double frame);
  void SetQuery(const v1::GhostQuery& query);
  // With the latest playhead and locks.
  v1::GhostQuery query() const;
  // Later sets show these edits over the head. None ends the preview. If they cannot be applied,
  // Next says why. The preview also ends exactly at the caller's commit with this request id.
  void SetDraft(const Edits& draft, const std::string& request_id = {});

  // These three change the query's series of that name, or with none all that can be locked. They
  // fail, and leave the stream as it was, if there is no such series or the query names saved
  // settings. The revision of the latest set keeps what is on the screen.
  absl::Status Lock(int64_t revision, const std::string& series = {});
  // Moves the locks that there are to the head, for which it asks the server.
  absl::Status Refresh(const std::string& series = {});
  absl::Status Unlock(const std::string& series = {});

  // Makes Next fail with CANCELLED, even one that is already waiting.
  void Cancel();

  // Waits for a new set, and gives nothing if none came in time. Each set is whole, although only
  // new poses travel. The server computes one only once this has asked for it, so a slow reader
  // skips the states between. An error is final: open another stream.
  absl::StatusOr<std::optional<GhostSet>> Next(absl::Duration timeout = absl::InfiniteDuration());

 private:
  friend class Client;
  using Call = ResumingStream<v1::StreamGhostsRequest, v1::StreamGhostsResponse>;
  explicit GhostStream(std::unique_ptr<Call> call);

  // Takes all the messages of one set, joined.
  absl::StatusOr<GhostSet> Complete(v1::StreamGhostsResponse& whole);

  std::unique_ptr<Call> call_;
  std::shared_ptr<const Layout> layout_;
  std::shared_ptr<const Layout> value_layout_;
  // The numbers of the set before, to which `same_as` refers.
  std::string poses_before_;
  std::string values_before_;
  // What has come of a set that is not yet whole.
  std::optional<v1::StreamGhostsResponse> parts_;
  // The set last handed out, until the server has been told.
  std::optional<int64_t> unacknowledged_;
  absl::Status failure_;
};

struct TrailOptions {
  // Unset means a Scene's range, or else from the first key that the subject plays to the last.
  std::optional<v1::FrameRange> range;
  // In frames. 0 means 1.
  double step = 0;
  // The point that is followed, in each target's own space. Unset means its origin.
  std::optional<Eigen::Vector3f> point;
  // Instead, follows the tip of each joint that has one.
  bool tips = false;
  bool without_keys = false;
};

// A row of x, y and z for each point. It is valid as long as the trail is.
using Points = Eigen::Map<const Eigen::Matrix<float, Eigen::Dynamic, 3, Eigen::RowMajor>>;

inline Points PositionsOf(const v1::Trail& trail) {
  return {trail.positions().data(), trail.positions_size() / 3, 3};
}

inline Points KeyPositionsOf(const v1::Trail& trail) {
  return {trail.key_positions().data(), trail.key_positions_size() / 3, 3};
}

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENT_GHOSTS_H_
