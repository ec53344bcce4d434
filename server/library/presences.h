#ifndef PEGBAR_SERVER_LIBRARY_PRESENCES_H_
#define PEGBAR_SERVER_LIBRARY_PRESENCES_H_

#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "pegbar/v1/team_service.pb.h"
#include "server/library/reader.h"
#include "storage/sharing.h"

namespace pegbar::library {

// Who has what open. Thread-safe.
class Presences {
 public:
  // With `sharing`, Set and Clear only post a notice, which every server then takes in.
  explicit Presences(storage::Sharing* sharing) : sharing_(sharing) {}

  absl::StatusOr<v1::SetPresenceResponse> Set(const Reader& reader,
                                              const v1::SetPresenceRequest& request,
                                              absl::Time now);
  absl::Status Clear(const std::string& user, const std::string& id, absl::Time now);
  void TakeIn(std::span<const storage::Record> notices, absl::Time now);

  // Those on the data-blocks that `head` shows and `wanted` takes, by user and id.
  absl::StatusOr<std::vector<v1::Presence>> List(
      const model::Snapshot& head, absl::FunctionRef<bool(const v1::DataBlockName&)> wanted,
      absl::Time now) const;

 private:
  struct Entry {
    v1::Presence presence;
    model::AccessPtr access;
    absl::Time expiry;
    // By Access::sight, under the mutex.
    mutable absl::flat_hash_map<model::Digest, bool> shows_draft;
  };

  absl::Status MakeRoom(const v1::Presence& presence, absl::Time now)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool ShowsDraft(const model::Snapshot& head, const Entry& entry) const;

  storage::Sharing* const sharing_;
  mutable absl::Mutex mutex_;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const Entry>> entries_
      ABSL_GUARDED_BY(mutex_);
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_PRESENCES_H_
