#ifndef PEGBAR_SERVER_LIBRARY_WATCH_FEED_H_
#define PEGBAR_SERVER_LIBRARY_WATCH_FEED_H_

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "pegbar/v1/history_service.pb.h"
#include "server/library/reader.h"
#include "storage/store.h"

namespace pegbar::library {

// The messages of one watch. It reads the log from where it has got to, and so nothing piles up
// for a client that is slow. Not thread-safe.
class WatchFeed {
 public:
  // Each returns a message, and the first the one that opens the watch.
  absl::StatusOr<v1::WatchResponse> Start(const Reader& reader, v1::WatchRequest request);
  v1::WatchResponse Progress(const Reader& reader) const;
  // The next message of a commit. Nothing if it found none in the bounded part of the log that it
  // looks at.
  absl::StatusOr<std::optional<v1::WatchResponse>> NextCommit(const Reader& reader);
  // Nothing if the team is as last sent. Not in the middle of a commit.
  absl::StatusOr<std::optional<v1::WatchResponse>> NextTeam(const Reader& reader);

  model::Revision revision() const { return revision_; }
  bool in_commit() const { return sending_.has_value(); }
  // If only a commit to one of some data-blocks can matter, their ids.
  const std::set<model::Id>* concerns() const {
    return libraries_.empty() && !roots_.empty() ? &followed_ : nullptr;
  }

 private:
  struct Sending {
    std::deque<records::Changed> blocks;
    std::deque<v1::Change> changes;
    int64_t values_left = 0;
  };

  bool Wants(const v1::DataBlockName& name) const;
  absl::Status FindRoots(const model::Snapshot& head, const model::Snapshot& start);
  absl::StatusOr<std::set<model::Id>> FollowedAt(const model::Snapshot& snapshot) const;
  // Starts to send the commit after `revision_`, unless it is of no concern.
  absl::StatusOr<std::optional<v1::HistoryEntry>> Consider(const Reader& reader,
                                                           const records::LogEntry& entry);
  absl::Status Fill(const Reader& reader, Sending& sending, v1::WatchResponse& message) const;

  v1::WatchRequest request_;
  std::set<std::string> libraries_;
  std::set<model::Id> roots_;
  std::set<model::Id> followed_;  // At `revision_`.
  model::Revision revision_ = 0;
  std::deque<storage::LogEntry> unread_;
  std::optional<Sending> sending_;
  std::optional<model::Digest> team_sent_;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_WATCH_FEED_H_
