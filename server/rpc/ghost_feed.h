#ifndef PEGBAR_SERVER_RPC_GHOST_FEED_H_
#define PEGBAR_SERVER_RPC_GHOST_FEED_H_

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "pegbar/v1/ghost_service.pb.h"
#include "server/library/ghosts.h"

namespace pegbar::rpc {

// The messages of one stream of ghosts, given when to look for a new set. Between sets it holds
// only digests of what the client has. Not thread-safe.
class GhostFeed {
 public:
  // It follows the data-block that the subject first resolves to, through renames, until a query
  // names another.
  void SetQuery(v1::GhostQuery query);
  void SetPlayhead(double playhead) { query_.set_playhead(playhead); }

  // Makes the first message of the set at `head`, which has any draft over it. Unless `always`,
  // returns false if the client has that set already. The reader must last until the set is sent.
  absl::StatusOr<bool> Start(const library::Reader& reader, const model::Snapshot& head,
                             bool always);
  // Makes the next message of a set that is continued.
  absl::Status Continue();
  // Lets go of the set, whether or not it has been sent.
  void Rest();

  const v1::StreamGhostsResponse& message() const { return message_; }
  const std::vector<model::Id>& dependencies() const { return dependencies_; }
  // Of the last set.
  bool follows_team() const { return ghosts_.follows_team; }
  bool has_draft() const { return ghosts_.has_draft; }
  bool knows_dependencies() const { return knows_dependencies_; }

 private:
  // What the client holds.
  struct Held {
    std::vector<model::Digest> numbers;              // Of each ghost.
    absl::flat_hash_map<model::Digest, int> by_key;  // Their positions.
    uint64_t layout = 0;
    uint64_t value_layout = 0;
    v1::PoseFormat format = v1::POSE_FORMAT_UNSPECIFIED;
    model::Digest all;
  };

  absl::Status HoldRevisions(const library::Reader& reader);
  // Marks the ghosts that the client has, and adds the numbers of the first `room` others.
  absl::Status Compare(int room, Held& next);

  v1::GhostQuery query_;
  std::string subject_;     // As the client gave it, once the query holds its id.
  bool was_shown_ = false;  // The query is sound, so a series that fails was broken by an edit.
  std::vector<model::Id> dependencies_;
  library::Ghosts ghosts_;  // It has a set only while that is being sent.
  bool knows_dependencies_ = true;
  std::deque<int> unsent_;
  std::unique_ptr<library::Reader> keeper_;
  Held held_;
  v1::StreamGhostsResponse message_;
};

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_GHOST_FEED_H_
