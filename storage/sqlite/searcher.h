#ifndef PEGBAR_STORAGE_SQLITE_SEARCHER_H_
#define PEGBAR_STORAGE_SQLITE_SEARCHER_H_

#include <mutex>
#include <optional>

#include "storage/search/mirror.h"
#include "storage/sqlite/connection.h"
#include "storage/store.h"

namespace pegbar::storage::sqlite {

// Answers a search from one read transaction: its words from FTS5, and the rest from a mirror that
// it first brings to that transaction's revision. The writer never comes here. Thread-safe.
class Searcher {
 public:
  absl::StatusOr<SearchPage> Search(Connection& connection, const SearchQuery& query);

 private:
  // When the items were last reset, and last written.
  struct Age {
    Revision reset = 0;
    Revision written = -1;

    friend auto operator<=>(const Age&, const Age&) = default;
  };

  // Takes `lock` unless it is held. Nothing if another search took the mirror further meanwhile.
  absl::StatusOr<std::optional<SearchPage>> Attempt(Connection& connection,
                                                    const SearchQuery& query,
                                                    std::unique_lock<std::mutex> lock);
  absl::Status CatchUp(Connection& connection, const Age& age);

  std::mutex mutex_;  // For these two.
  search::Mirror mirror_;
  Age age_;
};

}  // namespace pegbar::storage::sqlite

#endif  // PEGBAR_STORAGE_SQLITE_SEARCHER_H_
