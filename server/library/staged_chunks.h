#ifndef PEGBAR_SERVER_LIBRARY_STAGED_CHUNKS_H_
#define PEGBAR_SERVER_LIBRARY_STAGED_CHUNKS_H_

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "server/library/library.h"
#include "server/model/snapshot.h"
#include "storage/sharing.h"

namespace pegbar::library {

// Chunks that are stored ahead of their commit, which then just has to name them. While this lasts,
// this server's pruning leaves them alone.
class StagedChunks {
 public:
  explicit StagedChunks(Library& library) : library_(library), no_pruning_(&library.staging()) {}

  // Does `plan` at low priority, and only then stores the chunks that it made.
  absl::Status Stage(absl::FunctionRef<absl::Status(model::ChunkMap&)> plan);

  // In the commit's turn. Stores them again if another server may have pruned them meanwhile.
  absl::Status Secure();

 private:
  absl::Status Store();

  Library& library_;
  const absl::ReaderMutexLock no_pruning_;
  model::ChunkMap chunks_;
  storage::Mark removals_before_ = 0;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_STAGED_CHUNKS_H_
