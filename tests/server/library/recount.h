#ifndef PEGBAR_TESTS_SERVER_LIBRARY_RECOUNT_H_
#define PEGBAR_TESTS_SERVER_LIBRARY_RECOUNT_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "server/model/snapshot.h"

namespace pegbar::testing {

// What uses what, worked out from the records alone. It finds references by reflection, and reads
// neither the index of uses nor Record.kept.
struct Recount {
  explicit Recount(const model::Snapshot& snapshot);

  // Those that a purge must take. An empty name means all libraries.
  std::set<model::Id> Orphans(const std::string& library) const;

  std::map<model::Id, model::BlockPtr> blocks;
  std::map<model::Id, int64_t> counts;
  std::map<model::Id, std::set<model::Id>> used_by;
  // The references whose target or version is not there.
  std::vector<std::string> dangling;
};

}  // namespace pegbar::testing

#endif  // PEGBAR_TESTS_SERVER_LIBRARY_RECOUNT_H_
