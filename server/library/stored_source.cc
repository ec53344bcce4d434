#include "server/library/stored_source.h"

#include <algorithm>
#include <limits>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "server/library/key_spaces.h"
#include "server/library/log_entries.h"
#include "server/model/error.h"

namespace pegbar::library {
namespace {

using model::Id;
using model::Revision;
using model::Text;

constexpr size_t kRecordsInRead = 4096;
constexpr size_t kMaxLatest = 250'000;

model::Digest BlockKey(const Id& id, Revision version) {
  return model::DigestOf("DataBlock", id, version);
}

struct IndexScan {
  std::vector<std::string> entries;

  size_t Bytes() const {
    size_t bytes = sizeof(*this);
    for (const std::string& entry : entries) bytes += sizeof(std::string) + entry.size();
    return bytes;
  }
};

}  // namespace

StoredSource::StoredSource(storage::Store& store, Revision head, size_t memory_budget)
    : store_(store), cache_(memory_budget), index_version_(head) {}

model::Digest StoredSource::ChunkKey(const std::string& hash) const {
  return model::DigestOf("Chunk", hash, chunk_generation_.load());
}

template <typename T>
std::shared_ptr<const T> StoredSource::Cached(const model::Digest& key) {
  std::shared_ptr<const T> cached = cache_.Find<T>(key);
  if (cached) hits_.fetch_add(1, std::memory_order_relaxed);
  return cached;
}

absl::Status StoredSource::Confirm(Revision at) const {
  if (!confirm_) return absl::OkStatus();
  RETURN_IF_ERROR(confirm_());
  return retention_.Check(at);
}

void StoredSource::BoundLatest() {
  if (latest_.size() <= kMaxLatest) return;
  latest_.clear();
  ++times_cleared_;
}

absl::StatusOr<Revision> StoredSource::VersionAt(const Id& id, Revision at) {
  Revision latest = -1;
  int64_t times_cleared = 0;
  {
    absl::MutexLock lock(&mutex_);
    if (const auto found = latest_.find(id); found != latest_.end()) latest = found->second;
    times_cleared = times_cleared_;
  }
  if (latest < 0) {
    ASSIGN_OR_RETURN(latest, store_.LastChange(id, std::numeric_limits<Revision>::max()));
    absl::MutexLock lock(&mutex_);
    // A commit during the query has left a newer entry, unless that was cleared away.
    if (times_cleared == times_cleared_) latest_.try_emplace(id, latest);
    BoundLatest();
  }
  return latest <= at ? latest : store_.LastChange(id, at);
}

absl::StatusOr<model::BlockPtr> StoredSource::ReadBlock(const Id& id, Revision version,
                                                        std::string_view only, Revision at) {
  ++misses_;
  const std::string prefix = Text(kBlockSpace, id, only);
  std::vector<model::RecordPtr> parts;
  std::vector<storage::Record> page;
  do {
    const std::string after = page.empty() ? "" : page.back().key;
    ASSIGN_OR_RETURN(page, store_.ScanRecords(prefix, after, kRecordsInRead, version));
    for (const storage::Record& stored : page) {
      records::Record value;
      if (!value.ParseFromString(stored.value)) {
        return model::Error(v1::ERROR_REASON_DAMAGED, "a record of ", id, " does not parse");
      }
      ASSIGN_OR_RETURN(parts.emplace_back(), model::MakeRecord(std::move(value)));
    }
  } while (page.size() == kRecordsInRead);
  RETURN_IF_ERROR(Confirm(at));

  const auto header =
      std::ranges::find_if(parts, [](const auto& part) { return part->value.has_header(); });
  if (header == parts.end()) return nullptr;
  auto block = std::make_shared<model::DataBlock>(*header);
  for (model::RecordPtr& part : parts) block->Put(std::move(part));
  return block;
}

absl::StatusOr<model::BlockPtr> StoredSource::LoadBlock(const Id& id, Revision at) {
  ASSIGN_OR_RETURN(const Revision version, VersionAt(id, at));
  if (version == 0) return nullptr;
  const model::Digest key = BlockKey(id, version);
  if (model::BlockPtr cached = Cached<model::DataBlock>(key)) return cached;
  ASSIGN_OR_RETURN(model::BlockPtr block, ReadBlock(id, version, "", at));
  if (block) cache_.Insert(key, block, block->Bytes());
  return block;
}

absl::StatusOr<model::BlockPtr> StoredSource::LoadHeader(const Id& id, Revision at) {
  ASSIGN_OR_RETURN(const Revision version, VersionAt(id, at));
  if (version == 0) return nullptr;
  const model::Digest key = model::DigestOf("DataBlock's header", id, version);
  for (const model::Digest& either : {key, BlockKey(id, version)}) {
    if (model::BlockPtr cached = Cached<model::DataBlock>(either)) return cached;
  }
  ASSIGN_OR_RETURN(model::BlockPtr header, ReadBlock(id, version, model::kHeaderKey, at));
  if (header) cache_.Insert(key, header, header->Bytes());
  return header;
}

absl::StatusOr<std::string> StoredSource::LastHome(const Id& id, Revision at) {
  // From the log, which is never pruned. A commit may be filed under an id that it left alone.
  while (true) {
    ASSIGN_OR_RETURN(const auto last, store_.ReadLogBack(id, at, 1));
    if (last.empty()) return "";
    ASSIGN_OR_RETURN(const records::LogEntry entry, ParseEntry(last.front()));
    for (const records::Changed& changed : entry.changed()) {
      if (changed.name().id() == id) return changed.name().library();
    }
    at = last.front().revision - 1;
  }
}

absl::StatusOr<std::vector<std::string>> StoredSource::ScanIndex(std::string_view prefix,
                                                                 std::string_view after,
                                                                 size_t limit, Revision at) {
  // Most commits leave the index alone, and so its cached scans.
  const Revision version = std::min(at, index_version_.load());
  const auto read = [&]() -> absl::StatusOr<IndexScan> {
    ASSIGN_OR_RETURN(
        const std::vector<storage::Record> stored,
        store_.ScanRecords(Text(kIndexSpace, prefix), Text(kIndexSpace, after), limit, version));
    RETURN_IF_ERROR(Confirm(at));
    IndexScan scan;
    for (const storage::Record& entry : stored) scan.entries.push_back(entry.key.substr(1));
    return scan;
  };
  const model::Digest key = model::DigestOf("IndexScan", prefix, after, limit, version);
  ASSIGN_OR_RETURN(const auto scan, cache_.GetOrMake<IndexScan>(key, read));
  return scan->entries;
}

absl::StatusOr<int64_t> StoredSource::LoadUserCount(const Id& id, Revision at) {
  ASSIGN_OR_RETURN(const auto stored, store_.ReadRecord(Text(kCountSpace, id), at));
  RETURN_IF_ERROR(Confirm(at));
  int64_t count = 0;
  if (!stored || absl::SimpleAtoi(*stored, &count)) return count;
  return model::Error(v1::ERROR_REASON_DAMAGED, "the user count of ", id, " does not parse");
}

absl::StatusOr<model::ChunkPtr> StoredSource::LoadChunk(const std::string& hash) {
  const model::Digest key = ChunkKey(hash);
  if (model::ChunkPtr cached = Cached<std::string>(key)) return cached;
  ++misses_;
  const int64_t forgotten = chunks_forgotten_;
  ASSIGN_OR_RETURN(std::optional<std::string> bytes, store_.ReadChunk(hash));
  if (!bytes || model::Sha256(*bytes) != hash) {
    return model::Error(v1::ERROR_REASON_DAMAGED, "the stored chunk ", absl::BytesToHexString(hash),
                        bytes ? " is damaged" : " is missing", "; restore the store from a backup");
  }
  auto chunk = std::make_shared<const std::string>(*std::move(bytes));
  cache_.Insert(key, chunk, chunk->size());
  // It may have been pruned since it was read.
  if (forgotten != chunks_forgotten_) cache_.Erase(key);
  return chunk;
}

void StoredSource::ForgetChunk(const std::string& hash) {
  ++chunks_forgotten_;
  cache_.Erase(ChunkKey(hash));
}

void StoredSource::Encode(const edit::Change& change, storage::Commit& commit) {
  for (const auto& [id, block] : change.overlay->blocks) commit.scopes.push_back(id);
  for (const auto& [block, key, record] : change.records) {
    storage::RecordWrite& write = commit.writes.emplace_back();
    write.key = Text(kBlockSpace, block, key);
    if (record) write.value = model::Serialize(record->value);
  }
  for (const auto& [entry, present] : change.overlay->index) {
    storage::RecordWrite& write = commit.writes.emplace_back();
    write.key = Text(kIndexSpace, entry);
    if (present) write.value.emplace();
  }
  for (const auto& [id, count] : change.user_counts) {
    storage::RecordWrite& write = commit.writes.emplace_back();
    write.key = Text(kCountSpace, id);
    if (count != 0) write.value = Text(count);
  }
  for (const auto& [hash, bytes] : change.overlay->chunks) commit.chunks.push_back({hash, *bytes});
}

void StoredSource::Remember(const edit::Change& change, Revision revision) {
  for (const auto& [hash, bytes] : change.overlay->chunks) {
    cache_.Insert(ChunkKey(hash), bytes, bytes->size());
  }
  for (const auto& [id, block] : change.overlay->blocks) {
    if (block) cache_.Insert(BlockKey(id, revision), block, block->Bytes());
    NoteChange(id, revision);
  }
  if (!change.overlay->index.empty()) NoteIndexChange(revision);
}

void StoredSource::NoteChange(const Id& id, Revision revision) {
  absl::MutexLock lock(&mutex_);
  BoundLatest();
  Revision& latest = latest_[id];
  latest = std::max(latest, revision);
}

void StoredSource::NoteIndexChange(Revision revision) {
  absl::MutexLock lock(&mutex_);
  index_version_ = std::max(index_version_.load(), revision);
}

}  // namespace pegbar::library
