#ifndef PEGBAR_SERVER_FORMATS_BUNDLE_TRIAL_H_
#define PEGBAR_SERVER_FORMATS_BUNDLE_TRIAL_H_

#include <span>

#include "absl/status/status.h"
#include "server/model/snapshot.h"

namespace pegbar::formats {

// An empty store but for some chunks, in which a bundle's data-blocks are tried out.
class TrialStore final : private model::RecordSource {
 public:
  // They must outlive it, and may grow.
  explicit TrialStore(const model::ChunkMap& chunks) : chunks_(chunks) {}

  // Whether one commit could make these data-blocks: the bundle's heads, or those of a state. The
  // states that they pin have been checked.
  absl::Status Check(std::span<const model::BlockPtr> blocks, bool is_state);

 private:
  absl::StatusOr<model::BlockPtr> LoadBlock(const model::Id& id, model::Revision at) override;
  absl::StatusOr<std::vector<std::string>> ScanIndex(std::string_view prefix,
                                                     std::string_view after, size_t limit,
                                                     model::Revision at) override;
  absl::StatusOr<int64_t> LoadUserCount(const model::Id& id, model::Revision at) override;
  absl::StatusOr<model::ChunkPtr> LoadChunk(const std::string& hash) override;
  model::Cache& cache() override { return cache_; }

  const model::ChunkMap& chunks_;
  model::Cache cache_{size_t{64} << 20};
};

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_BUNDLE_TRIAL_H_
