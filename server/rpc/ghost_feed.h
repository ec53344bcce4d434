#ifndef PEGBAR_SERVER_RPC_GHOST_FEED_H_
#define PEGBAR_SERVER_RPC_GHOST_FEED_H_

#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "server/rpc/poses.h"

namespace pegbar::rpc {

// The messages of one stream of ghosts, given when to look for a new set. Not thread-safe.
class GhostFeed {
 public:
  // It follows the data-block that the subject first resolves to, through renames, until a query
  // names another.
  void SetQuery(v1::GhostQuery query);
  void SetPlayhead(double playhead) { query_.set_playhead(playhead); }

  // Makes the first message of the set at `snapshot`. Unless `always`, returns false and makes
  // none if the client has that set already.
  absl::StatusOr<bool> Start(const model::Snapshot& snapshot, bool always);
  // Makes the next message of a set that is continued.
  absl::Status Continue();

  const v1::StreamGhostsResponse& message() const { return message_; }
  const std::vector<model::Id>& dependencies() const { return dependencies_; }

 private:
  void SetPart(v1::Poses ghosts);

  v1::GhostQuery query_;
  std::string subject_;  // As the client gave it, once the query holds its id.
  std::vector<model::Id> dependencies_;
  std::optional<GhostSet> set_;  // While it is being sent.
  size_t ghosts_sent_ = 0;
  uint64_t layout_sent_ = 0;
  model::Digest digest_sent_;
  v1::StreamGhostsResponse message_;
};

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_GHOST_FEED_H_
