#ifndef PEGBAR_SERVER_FORMATS_STAGE_GROUP_H_
#define PEGBAR_SERVER_FORMATS_STAGE_GROUP_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/formats/import_plan.h"
#include "server/model/snapshot.h"

namespace pegbar::formats {

// The data-blocks and slots that stand for one stage. An id is empty while there is no such thing.
struct StageGroup {
  // What stands for one part, or stood for one that the file no longer has.
  struct Place {
    model::Id skeleton;
    model::Id cache_slot;
    model::Id shot_slot;
    model::Id block;
    bool paired = false;  // By some strip.
  };

  model::Id cache;
  model::Id shot;
  model::Id collection;
  std::map<std::string, Place> places;  // By label.

  // Whether it came with the cache. It may be null.
  bool Has(const model::BlockPtr& block) const;

  // The strips of an Animation that play the cache.
  std::vector<model::RecordPtr> CacheStrips(const model::DataBlock& animation) const;
};

// The cache that an import would refresh. Null if the stage is new.
absl::StatusOr<model::BlockPtr> EarlierCache(const model::Snapshot& snapshot,
                                             const ImportPlan& plan);

// What came with a cache, and is still there.
absl::StatusOr<StageGroup> FindGroup(const model::Snapshot& snapshot,
                                     const model::DataBlock& cache);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_STAGE_GROUP_H_
