#ifndef PEGBAR_STORAGE_POSTGRES_SEARCHER_H_
#define PEGBAR_STORAGE_POSTGRES_SEARCHER_H_

#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "storage/postgres/pool.h"
#include "storage/search/mirror.h"
#include "storage/search/word_index.h"
#include "storage/store.h"

namespace pegbar::storage::postgres {

// Answers a search from one snapshot of the database: the summaries from there, and the rest from
// memory, which it first brings to that snapshot's revision. Thread-safe.
class Searcher {
 public:
  absl::StatusOr<SearchPage> Search(Pool& pool, const SearchQuery& query);

 private:
  absl::Status CatchUp(Connection& connection, Revision head, Revision reset);
  // The page without its summaries.
  absl::StatusOr<SearchPage> Find(Connection& connection, const SearchQuery& query);

  std::mutex mutex_;        // For all of these.
  Revision revision_ = -1;  // Of what they hold.
  absl::flat_hash_map<std::string, search::Slot> slots_;
  search::Mirror mirror_;
  search::WordIndex words_;
};

}  // namespace pegbar::storage::postgres

#endif  // PEGBAR_STORAGE_POSTGRES_SEARCHER_H_
