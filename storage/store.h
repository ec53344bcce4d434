#ifndef PEGBAR_STORAGE_STORE_H_
#define PEGBAR_STORAGE_STORE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "storage/search/item.h"

namespace pegbar::storage {

// Counts commits from 1. Revision 0 is the empty store.
using Revision = int64_t;

// Keys, values, scopes and hashes are all arbitrary bytes. Keys sort bytewise.
struct Record {
  std::string key;
  std::string value;
};

struct RecordWrite {
  std::string key;
  std::optional<std::string> value;  // Nothing: the record is removed.
};

// Immutable bytes, named by the caller's hash of them.
struct Chunk {
  std::string hash;
  std::string_view data;
};

struct Commit {
  // Unique among commits, or empty.
  std::string request_id;
  // What the log keeps about this commit.
  std::string entry;
  // The names under which the log lists it, without repeats.
  std::vector<std::string> scopes;
  // At most one for each key.
  std::vector<RecordWrite> writes;
  // Stored with the commit. Those already there are passed over.
  std::vector<Chunk> chunks;
  // At most one for each key. Items have no history.
  std::vector<ItemWrite> items;
  // First removes all items, even damaged ones.
  bool resets_items = false;
};

struct LogEntry {
  Revision revision = 0;
  std::string entry;
};

inline constexpr Revision kNoEnd = INT64_MAX;

// What a record was from one revision up to but not including another.
struct RecordVersion {
  int64_t position = 0;  // Above 0, and greater for one that is written later.
  std::string key;
  std::optional<std::string> value;  // Nothing: it was removed.
  Revision from = 0;
  Revision until = kNoEnd;
};

inline constexpr int64_t kChunkStubBytes = 16;

struct ChunkStub {
  int64_t position = 0;  // Above 0.
  std::string hash;
  int64_t size = 0;
  std::string start;  // Its first kChunkStubBytes.
};

class Sharing;

// Versioned records, chunks, a log of commits and items to search. Thread-safe; a read never waits
// for a write. A write that returns OK is on disk.
//
// Errors: DataLoss for stored bytes that fail their checksum, ResourceExhausted for a full disk,
// Unavailable for any other failure of the back end, and those named below. A failed write has
// changed nothing, unless its outcome cannot be known. In a shared store it then counts as another
// process's write. In any other, every later write fails until the store is opened again.
class Store {
 public:
  virtual ~Store() = default;

  // Null unless other processes may write to it too.
  virtual Sharing* sharing() { return nullptr; }

  // Fails once writing has stopped for good.
  virtual absl::Status CheckWritable() { return absl::OkStatus(); }

  virtual absl::StatusOr<Revision> Head() = 0;

  // Appends all of `commits` or none, as revisions head + 1 and on, with one sync.
  // Aborted if `head` is not the head; AlreadyExists if a request id is taken.
  virtual absl::Status Append(Revision head, std::span<const Commit> commits) = 0;

  virtual absl::StatusOr<std::optional<std::string>> ReadRecord(std::string_view key,
                                                                Revision at) = 0;

  // The first `limit` records whose keys start with `prefix` and sort after `after`. The cost does
  // not grow with the number of versions that a record has.
  virtual absl::StatusOr<std::vector<Record>> ScanRecords(std::string_view prefix,
                                                          std::string_view after, size_t limit,
                                                          Revision at) = 0;

  // The first `limit` commits in (after, through], of one scope or, if `scope` is empty, of all.
  virtual absl::StatusOr<std::vector<LogEntry>> ReadLog(std::string_view scope, Revision after,
                                                        Revision through, size_t limit) = 0;

  // Likewise the last `limit` up to and including `through`, the newest first.
  virtual absl::StatusOr<std::vector<LogEntry>> ReadLogBack(std::string_view scope,
                                                            Revision through, size_t limit) = 0;

  // The latest commit of `scope` up to and including `at`, or 0. An empty `scope` means all.
  virtual absl::StatusOr<Revision> LastChange(std::string_view scope, Revision at) = 0;

  virtual absl::StatusOr<std::optional<LogEntry>> FindRequest(std::string_view request_id) = 0;

  // At the head.
  virtual absl::StatusOr<std::optional<Item>> ReadItem(std::string_view key) = 0;

  // A page of the items at the head. InvalidArgument if the query is malformed.
  virtual absl::StatusOr<SearchPage> Search(const SearchQuery& query) = 0;

  // Stores chunks ahead of the commit that will name them, in transactions so short that a waiting
  // Append gets its turn between them. A failure may leave some of them stored.
  virtual absl::Status PutChunks(std::span<const Chunk> chunks) = 0;

  virtual absl::StatusOr<std::optional<std::string>> ReadChunk(std::string_view hash) = 0;

  // Leased values take no revision, and vanish when they expire. Putting a key again replaces its
  // value and expiry. Each put also frees some of the space of those expired by `now`.
  virtual absl::Status PutLeased(std::string_view key, std::string_view value, absl::Time now,
                                 absl::Duration lifetime) = 0;

  virtual absl::StatusOr<std::optional<std::string>> ReadLeased(std::string_view key,
                                                                absl::Time now) = 0;

  // All whose keys start with `prefix`, by key.
  virtual absl::StatusOr<std::vector<Record>> ScanLeased(std::string_view prefix,
                                                         absl::Time now) = 0;

  virtual absl::Status RemoveLeased(std::string_view key) = 0;

  // For pruning. Each scan gives a page of those after a position, which is empty only at the end.
  // What a read at a revision gives once its versions are removed is undefined. The latest version
  // of a record is never removed.
  virtual absl::StatusOr<std::vector<RecordVersion>> ScanVersions(int64_t after) = 0;
  virtual absl::Status RemoveVersions(std::span<const int64_t> positions) = 0;
  virtual absl::StatusOr<std::vector<ChunkStub>> ScanChunks(int64_t after) = 0;
  virtual absl::Status RemoveChunks(std::span<const std::string> hashes) = 0;
};

}  // namespace pegbar::storage

#endif  // PEGBAR_STORAGE_STORE_H_
