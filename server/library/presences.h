#ifndef PEGBAR_SERVER_LIBRARY_PRESENCES_H_
#define PEGBAR_SERVER_LIBRARY_PRESENCES_H_

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "pegbar/v1/team_service.pb.h"
#include "server/library/reader.h"

namespace pegbar::library {

// Who has what open. Thread-safe.
class Presences {
 public:
  absl::StatusOr<v1::SetPresenceResponse> Set(const Reader& reader,
                                              const v1::SetPresenceRequest& request,
                                              absl::Time now);
  void Clear(const std::string& user, const std::string& id);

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

  bool ShowsDraft(const model::Snapshot& head, const Entry& entry) const;

  mutable absl::Mutex mutex_;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const Entry>> entries_
      ABSL_GUARDED_BY(mutex_);
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_PRESENCES_H_
