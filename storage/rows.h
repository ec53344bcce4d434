#ifndef PEGBAR_STORAGE_ROWS_H_
#define PEGBAR_STORAGE_ROWS_H_

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "storage/store.h"

// All of a store at once: to verify it, or to copy it from one back end to another.
namespace pegbar::storage {

struct Verification {
  std::function<std::string(std::string_view)> hash;  // That names a chunk.
  std::function<void(std::string)> report;            // Told of each fault.
};

// Takes all that a store holds. The log's entries come before all else. They, and each record's
// versions, come oldest first.
class RowSink {
 public:
  virtual ~RowSink() = default;

  virtual absl::Status AddEntry(Revision revision, std::string_view request_id,
                                std::string_view entry) = 0;
  virtual absl::Status AddScope(std::string_view scope, Revision revision) = 0;
  virtual absl::Status AddVersion(std::string_view key, Revision revision,
                                  std::optional<std::string_view> value) = 0;
  virtual absl::Status AddChunk(std::string_view hash, std::string_view data) = 0;
  // `expiry` is in microseconds since 1970.
  virtual absl::Status AddLease(std::string_view key, int64_t expiry, std::string_view value) = 0;
  virtual absl::Status AddItem(std::string_view key, const Item& item) = 0;
};

// How a new store gets its contents.
struct Filling {
  std::function<absl::Status(RowSink&)> write;
  // What was written is then read back into this, and verified.
  RowSink& read_back;
  Verification verification;
  // The store comes to be only if this succeeds. It may just read.
  std::function<absl::Status(Store&)> approve;
};

}  // namespace pegbar::storage

#endif  // PEGBAR_STORAGE_ROWS_H_
