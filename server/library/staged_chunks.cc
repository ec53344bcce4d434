#include "server/library/staged_chunks.h"

#include "server/library/background.h"
#include "server/library/follower.h"
#include "server/model/cancellation.h"
#include "server/model/error.h"

namespace pegbar::library {

absl::Status StagedChunks::Stage(absl::FunctionRef<absl::Status(model::ChunkMap&)> plan) {
  absl::Status planned;
  RunInBackground([&] { planned = plan(chunks_); });
  RETURN_IF_ERROR(planned);
  RETURN_IF_ERROR(model::CheckCancelled());
  RETURN_IF_ERROR(Store());
  if (!library_.follower()) chunks_.clear();
  return absl::OkStatus();
}

absl::Status StagedChunks::Secure() {
  const Follower* follower = library_.follower();
  return follower && follower->chunk_removals() != removals_before_ ? Store() : absl::OkStatus();
}

absl::Status StagedChunks::Store() {
  if (const Follower* follower = library_.follower()) removals_before_ = follower->chunk_removals();
  std::vector<storage::Chunk> staged;
  for (const auto& [hash, data] : chunks_) staged.push_back({hash, *data});
  return library_.store().PutChunks(staged);
}

}  // namespace pegbar::library
