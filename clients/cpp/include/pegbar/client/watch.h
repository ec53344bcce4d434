#ifndef PEGBAR_CLIENT_WATCH_H_
#define PEGBAR_CLIENT_WATCH_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "pegbar/v1/history_service.pb.h"

namespace pegbar::client {

template <typename Request, typename Reply>
class ResumingStream;

struct WatchOptions {
  // The last revision that the caller knows. Unset means the head.
  std::optional<int64_t> after_revision;
  // From WatchStream::Bookmark. The watch is refused if the store has been restored since.
  std::optional<std::string> history_id;
  // Names and addresses. With neither, all that the caller may read.
  std::vector<std::string> libraries;
  std::vector<std::string> data_blocks;
  // Leaves out what those data-blocks use.
  bool without_dependencies = false;
  // Gives only each commit's entry.
  bool without_changes = false;
  // Also gives who is present and what is locked there.
  bool with_team = false;
  // The time between progress marks while nothing happens. Zero leaves it to the server.
  absl::Duration progress_every;
  // If above 0, it fails with FELL_BEHIND when the head is more revisions ahead than this.
  int64_t max_lag = 0;
};

// A whole commit, the team, or with neither a progress mark.
struct WatchUpdate {
  // All commits up to this one have been given.
  int64_t revision = 0;
  int64_t head_revision = 0;
  std::optional<v1::HistoryEntry> commit;
  std::vector<v1::Change> changes;
  std::optional<v1::Team> team;
};

// Commits in order and each once, even across broken connections and restarts of the server.
// Destroying it ends the call. It may outlive its Client. One thread at a time calls Next and
// Bookmark; any may cancel.
class WatchStream {
 public:
  WatchStream(WatchStream&&) noexcept;
  WatchStream& operator=(WatchStream&&) noexcept;
  ~WatchStream();

  // Waits for an update, and gives nothing if none came in time. The first is no commit, and says
  // where the watch starts. An error is final.
  absl::StatusOr<std::optional<WatchUpdate>> Next(
      absl::Duration timeout = absl::InfiniteDuration());
  // Makes Next fail with CANCELLED, even one that is already waiting.
  void Cancel();

  // The options of a watch that goes on after the last update given, such as after an error.
  WatchOptions Bookmark() const;

 private:
  friend class Client;
  using Call = ResumingStream<v1::WatchRequest, v1::WatchResponse>;
  WatchStream(std::unique_ptr<Call> call, WatchOptions options);

  std::unique_ptr<Call> call_;
  WatchOptions options_;
  // The next message is the first of a call.
  bool opening_ = true;
  // The update that Client::Watch waited for, until it is given.
  std::optional<WatchUpdate> first_;
  // What has come of a commit that is not yet whole.
  WatchUpdate parts_;
};

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENT_WATCH_H_
