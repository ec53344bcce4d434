#ifndef PEGBAR_STORAGE_POSTGRES_WRITER_H_
#define PEGBAR_STORAGE_POSTGRES_WRITER_H_

#include <memory>
#include <span>
#include <string>

#include "absl/synchronization/mutex.h"
#include "storage/postgres/pool.h"
#include "storage/postgres/turn.h"
#include "storage/sharing.h"

namespace pegbar::storage::postgres {

// All writing, and word of what other processes write. Each transaction is one round trip. The
// methods have the contracts of Store's and Sharing's. Thread-safe.
class Writer final : public Sharing {
 public:
  Writer(PostgresUrl url, Pool& pool);

  absl::Status Append(Revision head, std::span<const Commit> commits);
  absl::Status PutChunks(std::span<const Chunk> chunks);
  absl::Status PutLeased(std::string_view key, std::string_view value, absl::Time now,
                         absl::Duration lifetime);
  absl::Status RemoveLeased(std::string_view key);
  absl::Status RemoveVersions(std::span<const int64_t> positions);
  absl::Status RemoveChunks(std::span<const std::string> hashes);

  absl::StatusOr<SharedState> Poll() override;
  absl::StatusOr<SharedState> TakeTurn() override;
  void EndTurn() override { turn_.End(); }
  bool AwaitChange(absl::Duration patience) override;
  absl::StatusOr<std::vector<Outline>> ReadOutlines(Revision after, Revision through) override;
  absl::Status Post(std::string_view key, std::string_view value, absl::Duration lifetime) override;
  absl::StatusOr<std::vector<Record>> ReadNotices(Mark after) override;

 private:
  // A commit, by its log entry's checksum.
  struct Landmark {
    Revision revision = 0;
    int64_t checksum = 0;
  };

  Landmark Newest();
  void Reach(const Landmark& landmark);
  absl::StatusOr<SharedState> ReadState(const absl::StatusOr<Result>& result,
                                        const Landmark& known);

  absl::Status Transact(const Batch& batch);
  // Also moves that mark, and wakes the other processes.
  absl::Status TransactAndTell(Batch& batch, const std::string& mark);
  void AddWakeUp(Batch& batch) const;
  // Finds out whether an Append whose session was lost has stored `last`.
  absl::Status Settle(const Landmark& last, const absl::Status& cause);
  bool Listen();

  const PostgresUrl url_;
  const std::string name_;  // Tells its own wake-ups from others'.
  Pool& pool_;
  Turn turn_;

  absl::Mutex mutex_;
  Landmark newest_ ABSL_GUARDED_BY(mutex_);

  // These are AwaitChange's.
  std::unique_ptr<Connection> listener_;
  absl::Time next_attempt_to_listen_;
};

}  // namespace pegbar::storage::postgres

#endif  // PEGBAR_STORAGE_POSTGRES_WRITER_H_
