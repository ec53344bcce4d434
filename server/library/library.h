#ifndef PEGBAR_SERVER_LIBRARY_LIBRARY_H_
#define PEGBAR_SERVER_LIBRARY_LIBRARY_H_

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "pegbar/v1/edit_service.pb.h"
#include "pegbar/v1/file_service.pb.h"
#include "pegbar/v1/read.pb.h"
#include "server/model/snapshot.h"

namespace pegbar::storage {
class Store;
}  // namespace pegbar::storage

namespace pegbar::library {

class Committer;
class StoredSource;

inline constexpr size_t kDefaultMemoryBudget = size_t{1} << 30;

// An open store: snapshots to read, and the ways to make a new one. Thread-safe. Reads never wait
// for a commit. The writing calls are those of the API, and return once the commit is durable.
class Library {
 public:
  static absl::StatusOr<std::unique_ptr<Library>> Open(std::unique_ptr<storage::Store> store,
                                                       size_t memory_budget = kDefaultMemoryBudget);
  // The embedded store in `folder`.
  static absl::StatusOr<std::unique_ptr<Library>> Open(const std::filesystem::path& folder,
                                                       size_t memory_budget = kDefaultMemoryBudget);
  ~Library();

  // Snapshots must not outlive the library.
  model::Snapshot Head() const;
  absl::StatusOr<model::Snapshot> Read(const v1::ReadOptions& options) const;

  absl::StatusOr<v1::CommitResponse> Commit(const std::string& author,
                                            const v1::CommitRequest& request);
  absl::StatusOr<v1::UndoResponse> Undo(const std::string& author, const v1::UndoRequest& request);
  absl::StatusOr<v1::RedoResponse> Redo(const std::string& author, const v1::RedoRequest& request);

  absl::StatusOr<std::string> UploadPiece(std::string_view data);
  absl::StatusOr<v1::ImportFilesResponse> Import(const std::string& author,
                                                 const v1::ImportFilesRequest& request);
  absl::StatusOr<v1::ImportBundleResponse> ImportBundle(const std::string& author,
                                                        const v1::ImportBundleRequest& request);

  // For the rest of this folder to read from.
  storage::Store& store() const { return *store_; }

  // Whether the store answers.
  absl::Status CheckHealth() const;

  // Told of the data-blocks that commits changed, once Head shows it. It runs on the commit thread,
  // so it only takes note. Setting another, or none, waits for a call in progress.
  using Listener = std::function<void(std::span<const model::Id> changed)>;
  void SetListener(Listener listener);

 private:
  Library(std::unique_ptr<storage::Store> store, model::Revision head, size_t memory_budget);

  absl::Mutex mutex_;
  Listener listener_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<storage::Store> store_;
  std::unique_ptr<StoredSource> source_;
  std::unique_ptr<Committer> committer_;
};

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_LIBRARY_H_
