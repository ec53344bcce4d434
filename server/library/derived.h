#ifndef PEGBAR_SERVER_LIBRARY_DERIVED_H_
#define PEGBAR_SERVER_LIBRARY_DERIVED_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/model/snapshot.h"
#include "storage/store.h"

// What commits keep up to date bit by bit, worked out from the records alone.

namespace pegbar::library {

// Bounds the cache of a pass over the whole store.
inline constexpr size_t kPassMemoryBudget = size_t{128} << 20;

// The ids of all that has records, entries included, without asking the index.
absl::StatusOr<std::vector<model::Id>> StoredIds(storage::Store& store, model::Revision at);

// A record with the fields that the server works out for it, `kept` and `joint_names`, made anew.
absl::StatusOr<records::Record> Rederive(const model::Snapshot& snapshot,
                                         const model::DataBlock& block,
                                         const model::Record& record);

// The search item of a data-block, dated by the log.
absl::StatusOr<std::optional<storage::Item>> ItemFromLog(storage::Store& store,
                                                         const model::Snapshot& snapshot,
                                                         const model::BlockPtr& block);

// Gathers the index entries and user counts of all data-blocks, to compare them with the store's.
class Recount {
 public:
  struct Count {
    int64_t stored = 0;
    int64_t counted = 0;
  };
  struct Differences {
    std::map<std::string, bool, std::less<>> index;  // True: the store lacks it.
    std::map<model::Id, Count> counts;
  };

  void Add(const model::DataBlock& block);
  absl::StatusOr<Differences> Compare(storage::Store& store, const model::Snapshot& snapshot) &&;

 private:
  std::vector<std::string> entries_;
  std::map<model::Id, Count> counts_;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_DERIVED_H_
