#ifndef PEGBAR_SERVER_MODEL_SNAPSHOT_H_
#define PEGBAR_SERVER_MODEL_SNAPSHOT_H_

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "server/model/access.h"
#include "server/model/cache.h"
#include "server/model/data_block.h"

namespace pegbar::model {

using ChunkPtr = std::shared_ptr<const std::string>;

// Chunks by their hashes.
using ChunkMap = absl::flat_hash_map<std::string, ChunkPtr>;

// Adds `bytes` and returns their hash.
std::string AddChunk(ChunkMap& chunks, std::string bytes);

// Where snapshots load from. Thread-safe, and outlives them.
class RecordSource {
 public:
  virtual ~RecordSource() = default;

  // Null if it does not exist at that revision.
  virtual absl::StatusOr<BlockPtr> LoadBlock(const Id& id, Revision at) = 0;
  // Likewise, but it may leave out all the other records.
  virtual absl::StatusOr<BlockPtr> LoadHeader(const Id& id, Revision at) {
    return LoadBlock(id, at);
  }
  // The library that it is in, or was in when it was deleted. Empty if it has never existed.
  virtual absl::StatusOr<std::string> LastHome(const Id& /*id*/, Revision /*at*/) { return ""; }
  // Fails with REVISION_UNAVAILABLE if it has been pruned.
  virtual absl::Status CheckRetained(Revision /*revision*/) { return absl::OkStatus(); }
  // The first `limit` index entries (see index.h) that start with `prefix` and sort after `after`.
  virtual absl::StatusOr<std::vector<std::string>> ScanIndex(std::string_view prefix,
                                                             std::string_view after, size_t limit,
                                                             Revision at) = 0;
  virtual absl::StatusOr<int64_t> LoadUserCount(const Id& id, Revision at) = 0;
  virtual absl::StatusOr<ChunkPtr> LoadChunk(const std::string& hash) = 0;
  // For whatever is derived from the records.
  virtual Cache& cache() = 0;
};

// Changes that are not in the source: a draft, or commits on their way to the disk.
struct Overlay {
  std::shared_ptr<const Overlay> beneath;
  absl::flat_hash_map<Id, BlockPtr> blocks;        // Null: deleted.
  std::map<std::string, bool, std::less<>> index;  // False: removed.
  absl::flat_hash_map<Id, int64_t> users_gained;   // Negative: lost.
  ChunkMap chunks;

  // A frozen state (see frozen.h), and its name. It hides all but the chunks of what is beneath.
  std::shared_ptr<const Overlay> frozen;
  std::string state;
};

// The library at one revision, with any overlay on top. Cheap to copy, and thread-safe.
//
// One that is seen by a caller who may not read all libraries is *veiled*, like all that are made
// from it. A data-block of the others is then a hidden placeholder, unless it has since moved to a
// library that they read, and it has no index entries and is no user. Their entries are not there.
class Snapshot {
 public:
  Snapshot(RecordSource& source, Revision revision) : source_(&source), revision_(revision) {}

  Revision revision() const { return revision_; }
  Cache& cache() const { return source_->cache(); }
  const std::shared_ptr<const Overlay>& overlay() const { return overlay_; }
  // The working library.
  const std::string& library() const { return library_; }
  // The name of the frozen state that it shows, or empty.
  std::string_view state() const {
    return overlay_ ? std::string_view(overlay_->state) : std::string_view();
  }
  // Tells apart the snapshots that references lead to from any one.
  Digest identity() const;

  absl::Status CheckReached(Revision revision) const;
  // An earlier revision, or this one without its overlay.
  absl::StatusOr<Snapshot> At(Revision revision) const;
  // This revision with another overlay.
  Snapshot With(std::shared_ptr<const Overlay> overlay) const;
  // The same, with another working library.
  Snapshot In(std::string library) const;

  // This one, which is the head, as a caller sees it.
  Snapshot SeenBy(AccessPtr access) const;
  // For the rules that hold whoever asks. What is read from it must not reach the caller.
  Snapshot Unveiled() const { return SeenBy(nullptr); }
  const Access& access() const { return OrFull(access_); }
  bool veiled() const { return access_ && !access_->ReadsAll(); }
  // Equal if the same is hidden. It belongs in the key of what is cached by revision.
  Digest sight() const { return veiled() ? DigestOf(access_->sight(), head_) : Digest(); }
  // Whether the caller may read a data-block as it once was, in that library.
  absl::StatusOr<bool> ShowsPast(const Id& id, std::string_view library) const;
  // As the source has it, without the overlay or the veil.
  absl::StatusOr<std::string> LastHome(const Id& id) const {
    return source_->LastHome(id, std::max(revision_, head_));
  }

  // Null if there is none.
  absl::StatusOr<BlockPtr> Block(const Id& id) const;
  absl::StatusOr<std::vector<std::string>> ScanIndex(std::string_view prefix,
                                                     std::string_view after, size_t limit) const;
  absl::StatusOr<int64_t> UserCount(const Id& id) const;
  absl::StatusOr<ChunkPtr> Chunk(const std::string& hash) const;

 private:
  using Load = absl::StatusOr<BlockPtr> (RecordSource::*)(const Id&, Revision);

  // These two look through the veil.
  absl::StatusOr<BlockPtr> Find(const Id& id, Load load) const;
  absl::StatusOr<std::vector<std::string>> ScanAll(std::string_view prefix, std::string_view after,
                                                   size_t limit) const;

  absl::StatusOr<bool> Shows(const DataBlock& block) const;
  absl::StatusOr<BlockPtr> Veil(BlockPtr block) const;
  absl::StatusOr<bool> ShowsEntry(std::string_view entry) const;
  absl::StatusOr<std::vector<std::string>> ScanVeiled(std::string_view prefix, std::string after,
                                                      size_t limit) const;
  absl::StatusOr<int64_t> CountVeiled(const Id& id) const;

  RecordSource* source_;
  Revision revision_;
  std::shared_ptr<const Overlay> overlay_;
  std::string library_{kMainLibrary};
  AccessPtr access_;
  Revision head_ = 0;  // Set with `access_`.
};

// A data-block and the snapshot in which its own references resolve.
struct Referent {
  Snapshot snapshot;
  BlockPtr block;
};

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_SNAPSHOT_H_
