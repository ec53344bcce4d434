#ifndef PEGBAR_SERVER_LIBRARY_ITEM_KEEPER_H_
#define PEGBAR_SERVER_LIBRARY_ITEM_KEEPER_H_

#include <map>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "server/edit/transaction.h"
#include "storage/store.h"

namespace pegbar::library {

// Works out how the commits of one group change the search items.
class ItemKeeper {
 public:
  explicit ItemKeeper(storage::Store& store) : store_(store) {}

  // For a change to `before`. If it succeeds, the change counts as made.
  absl::StatusOr<std::vector<storage::ItemWrite>> Add(const model::Snapshot& before,
                                                      const edit::Change& change,
                                                      int64_t unix_micros);

 private:
  absl::StatusOr<std::optional<storage::Item>> Current(const model::Id& id) const;

  storage::Store& store_;
  std::map<model::Id, std::optional<storage::Item>> pending_;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_ITEM_KEEPER_H_
