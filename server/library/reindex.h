#ifndef PEGBAR_SERVER_LIBRARY_REINDEX_H_
#define PEGBAR_SERVER_LIBRARY_REINDEX_H_

#include <cstddef>

#include "absl/status/statusor.h"
#include "server/library/store_address.h"
#include "server/model/id.h"

namespace pegbar::storage {
class Store;
}  // namespace pegbar::storage

namespace pegbar::library {

struct ReindexReport {
  model::Revision revision = 0;
  size_t items = 0;
  // How many of each were wrong.
  size_t index_entries = 0;
  size_t user_counts = 0;
};

// Rebuilds the search items, the index and the user counts from the records, in one commit that
// nobody can undo. No Library may have the store open, unless it is shared: their commits then
// wait.
absl::StatusOr<ReindexReport> Reindex(storage::Store& store);
// The store must exist.
absl::StatusOr<ReindexReport> Reindex(const StoreAddress& address);

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_REINDEX_H_
