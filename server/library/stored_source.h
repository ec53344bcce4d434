#ifndef PEGBAR_SERVER_LIBRARY_STORED_SOURCE_H_
#define PEGBAR_SERVER_LIBRARY_STORED_SOURCE_H_

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "server/edit/transaction.h"
#include "server/library/retention.h"
#include "server/model/snapshot.h"
#include "storage/store.h"

namespace pegbar::library {

// The model's records as they lie in a Store, loaded on demand and cached.
class StoredSource final : public model::RecordSource {
 public:
  StoredSource(storage::Store& store, model::Revision head, size_t memory_budget);

  absl::StatusOr<model::BlockPtr> LoadBlock(const model::Id& id, model::Revision at) override;
  absl::StatusOr<model::BlockPtr> LoadHeader(const model::Id& id, model::Revision at) override;
  absl::StatusOr<std::string> LastHome(const model::Id& id, model::Revision at) override;
  absl::Status CheckRetained(model::Revision revision) override {
    return retention_.Check(revision);
  }
  absl::StatusOr<std::vector<std::string>> ScanIndex(std::string_view prefix,
                                                     std::string_view after, size_t limit,
                                                     model::Revision at) override;
  absl::StatusOr<int64_t> LoadUserCount(const model::Id& id, model::Revision at) override;
  absl::StatusOr<model::ChunkPtr> LoadChunk(const std::string& hash) override;
  model::Cache& cache() override { return cache_; }

  // All revisions, until it is loaded.
  Retention& retention() { return retention_; }
  void ForgetChunk(const std::string& hash);
  void ForgetAllChunks() { ++chunk_generation_; }

  // For a store that other servers prune, and before any read. A read of records then counts only
  // if `confirm` succeeds after it, and its revision is still retained.
  void GuardReads(std::function<absl::Status()> confirm) { confirm_ = std::move(confirm); }

  int64_t hits() const { return hits_.load(std::memory_order_relaxed); }
  int64_t misses() const { return misses_.load(std::memory_order_relaxed); }

  // Adds to `commit` what stores the change. It points into the change's chunks.
  static void Encode(const edit::Change& change, storage::Commit& commit);

  // Call it once the change is stored, and before anyone reads at `revision`.
  void Remember(const edit::Change& change, model::Revision revision);
  // Likewise for another server's commit.
  void NoteChange(const model::Id& id, model::Revision revision);
  void NoteIndexChange(model::Revision revision);

 private:
  model::Digest ChunkKey(const std::string& hash) const;
  // Counts a hit if it is not null.
  template <typename T>
  std::shared_ptr<const T> Cached(const model::Digest& key);
  absl::Status Confirm(model::Revision at) const;
  void BoundLatest() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::StatusOr<model::Revision> VersionAt(const model::Id& id, model::Revision at);
  absl::StatusOr<model::BlockPtr> ReadBlock(const model::Id& id, model::Revision version,
                                            std::string_view only, model::Revision at);

  storage::Store& store_;
  model::Cache cache_;
  Retention retention_;
  std::function<absl::Status()> confirm_;
  std::atomic<int64_t> hits_ = 0;
  std::atomic<int64_t> misses_ = 0;
  std::atomic<int64_t> chunks_forgotten_ = 0;
  std::atomic<int64_t> chunk_generation_ = 0;
  std::atomic<model::Revision> index_version_;

  absl::Mutex mutex_;
  // The last commit to each of the data-blocks in use, so that reading the head needs no query.
  absl::flat_hash_map<model::Id, model::Revision> latest_ ABSL_GUARDED_BY(mutex_);
  int64_t times_cleared_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_STORED_SOURCE_H_
