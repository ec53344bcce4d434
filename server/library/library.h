#ifndef PEGBAR_SERVER_LIBRARY_LIBRARY_H_
#define PEGBAR_SERVER_LIBRARY_LIBRARY_H_

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "pegbar/v1/edit_service.pb.h"
#include "pegbar/v1/file_service.pb.h"
#include "server/library/activity.h"
#include "server/library/caller.h"
#include "server/library/reader.h"
#include "server/library/store_address.h"
#include "server/model/snapshot.h"

namespace pegbar::storage {
class Store;
}  // namespace pegbar::storage

namespace pegbar::library {

class Committer;
class Follower;
class Locks;
class Presences;
class Retention;
class Roll;
class StoredSource;
class Tokens;

// What has just happened.
struct News {
  bool commit = false;
  std::span<const model::Id> changed;  // By the commits.
  bool team = false;                   // A lock or presence has changed.
  bool tokens = false;                 // One was made or revoked.
};

inline constexpr size_t kDefaultMemoryBudget = size_t{1} << 30;

// An open store: snapshots to read, and the ways to make a new one. Thread-safe. Reads never wait
// for a commit. The writing calls are those of the API, and return once the commit is durable.
class Library {
 public:
  static absl::StatusOr<std::unique_ptr<Library>> Open(std::unique_ptr<storage::Store> store,
                                                       size_t memory_budget = kDefaultMemoryBudget);
  static absl::StatusOr<std::unique_ptr<Library>> Open(const StoreAddress& address,
                                                       size_t memory_budget = kDefaultMemoryBudget);
  // The embedded store in `folder`.
  static absl::StatusOr<std::unique_ptr<Library>> Open(const std::filesystem::path& folder,
                                                       size_t memory_budget = kDefaultMemoryBudget);
  static absl::Status CheckExists(const StoreAddress& address) { return address.CheckExists(); }
  ~Library();

  // Takes in all that other servers have stored so far. A call starts with this, and so sees every
  // write that was acknowledged before it. It does nothing unless the store is shared.
  absl::Status CatchUp() const;
  bool is_shared() const { return follower_ != nullptr; }

  // Snapshots must not outlive the library. A call reads through a Reader.
  model::Snapshot Head() const;

  absl::StatusOr<v1::CommitResponse> Commit(const Caller& caller, const v1::CommitRequest& request);
  absl::StatusOr<v1::UndoResponse> Undo(const Caller& caller, const v1::UndoRequest& request);
  absl::StatusOr<v1::RedoResponse> Redo(const Caller& caller, const v1::RedoRequest& request);

  absl::StatusOr<std::string> UploadPiece(const Caller& caller, std::string_view data);
  absl::StatusOr<v1::ImportFilesResponse> Import(const Caller& caller,
                                                 const v1::ImportFilesRequest& request);
  absl::StatusOr<v1::ImportBundleResponse> ImportBundle(const Caller& caller,
                                                        const v1::ImportBundleRequest& request);

  Tokens& tokens() const { return *tokens_; }
  // It changes when the store is restored from a backup.
  const std::string& history_id() const { return history_id_; }

  // For the rest of this folder.
  storage::Store& store() const { return *store_; }
  Locks& locks() const { return *locks_; }
  Presences& presences() const { return *presences_; }
  Retention& retention() const;
  // Both are null unless the store is shared.
  Follower* follower() const { return follower_.get(); }
  Roll* roll() const { return roll_.get(); }
  // For other servers' commits, once the source has noted them.
  void AdvanceHead(model::Revision head, std::span<const model::Id> changed);
  // Shared by those who have stored chunks that no record names yet.
  absl::Mutex& staging() { return staging_; }
  absl::Mutex& pruning() { return pruning_; }
  void ForgetChunks(std::span<const std::string> hashes);
  // As Committer::Run.
  absl::Status BetweenCommits(const std::string& owner, absl::FunctionRef<absl::Status()> chore);

  // Whether the store answers, and has not stopped writing.
  absl::Status CheckHealth() const;

  Activity Measure() const;
  // Told of this server's commits, on the commit thread. Setting another, or none, waits for a call
  // in progress.
  void SetCommitObserver(CommitObserver observer);

  // Told of commits once Head shows them. It may run on the commit thread, so it only takes note.
  // Setting another, or none, waits for a call in progress.
  using Listener = std::function<void(const News&)>;
  void Announce(const News& news);
  void SetListener(Listener listener);

 private:
  Library(std::unique_ptr<storage::Store> store, model::Revision head, size_t memory_budget);

  absl::Mutex mutex_;
  Listener listener_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<storage::Store> store_;
  absl::Mutex staging_;
  absl::Mutex pruning_;
  std::string history_id_;
  std::unique_ptr<StoredSource> source_;
  std::unique_ptr<Tokens> tokens_;
  std::unique_ptr<Locks> locks_;
  std::unique_ptr<Presences> presences_;
  std::unique_ptr<Follower> follower_;
  std::unique_ptr<Committer> committer_;
  std::unique_ptr<Roll> roll_;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_LIBRARY_H_
