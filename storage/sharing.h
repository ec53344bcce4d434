#ifndef PEGBAR_STORAGE_SHARING_H_
#define PEGBAR_STORAGE_SHARING_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "storage/store.h"

namespace pegbar::storage {

// Grows whenever what it stands for changes, and is 0 until then.
using Mark = int64_t;

// How far a shared store had come at one moment.
struct SharedState {
  Revision head = 0;
  // By LeaseFamily.
  std::map<std::string, Mark, std::less<>> leases;
  Mark notices = 0;
  Mark chunk_removals = 0;
};

// A leased value's key up to its first "/".
inline std::string_view LeaseFamily(std::string_view key) { return key.substr(0, key.find('/')); }

// What a cache has to know of a commit.
struct Outline {
  Revision revision = 0;
  std::string key_spaces;  // The first bytes of the keys that it wrote.
  std::vector<std::string> scopes;
};

// What the processes that have one store open need in order to keep in step. Thread-safe.
class Sharing {
 public:
  virtual ~Sharing() = default;

  // Unavailable for good once the store has another format, or has lost a commit that was seen.
  virtual absl::StatusOr<SharedState> Poll() = 0;

  // Waits until no other thread or process has the turn, in order of arrival, and polls. Nobody
  // else can append until this thread ends the turn. One that is lost, with the connection or
  // because the process froze, fails all of this thread's writes until then.
  virtual absl::StatusOr<SharedState> TakeTurn() = 0;
  virtual void EndTurn() = 0;

  // Whether another process may have changed something. It can miss a change, so poll as well.
  // For one thread.
  virtual bool AwaitChange(absl::Duration patience) = 0;

  // The first page of the commits in (after, through].
  virtual absl::StatusOr<std::vector<Outline>> ReadOutlines(Revision after, Revision through) = 0;

  // A notice is a value that is not worth a sync, and may be lost. It replaces that of its key.
  virtual absl::Status Post(std::string_view key, std::string_view value,
                            absl::Duration lifetime) = 0;
  // Those that were posted since the store's mark for notices was `after`.
  virtual absl::StatusOr<std::vector<Record>> ReadNotices(Mark after) = 0;
};

}  // namespace pegbar::storage

#endif  // PEGBAR_STORAGE_SHARING_H_
