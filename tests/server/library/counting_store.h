#ifndef PEGBAR_TESTS_SERVER_LIBRARY_COUNTING_STORE_H_
#define PEGBAR_TESTS_SERVER_LIBRARY_COUNTING_STORE_H_

#include <atomic>
#include <memory>

#include "storage/store.h"

namespace pegbar::testing {

// Passes each call on to a real store, and counts some.
class CountingStore final : public storage::Store {
 public:
  using Revision = storage::Revision;
  using MaybeBytes = absl::StatusOr<std::optional<std::string>>;

  explicit CountingStore(std::unique_ptr<Store> real) : real_(std::move(real)) {}

  absl::StatusOr<Revision> Head() override { return real_->Head(); }
  absl::Status Append(Revision head, std::span<const storage::Commit> commits) override {
    for (const auto& commit : commits) item_writes += static_cast<int>(commit.items.size());
    return real_->Append(head, commits);
  }
  MaybeBytes ReadRecord(std::string_view key, Revision at) override {
    ++record_reads;
    return real_->ReadRecord(key, at);
  }
  absl::StatusOr<std::vector<storage::Record>> ScanRecords(std::string_view prefix,
                                                           std::string_view after, size_t limit,
                                                           Revision at) override {
    ++scans;
    return real_->ScanRecords(prefix, after, limit, at);
  }
  absl::StatusOr<std::vector<storage::LogEntry>> ReadLog(std::string_view scope, Revision after,
                                                         Revision through, size_t limit) override {
    return real_->ReadLog(scope, after, through, limit);
  }
  absl::StatusOr<Revision> LastChange(std::string_view scope, Revision at) override {
    return real_->LastChange(scope, at);
  }
  absl::StatusOr<std::optional<storage::LogEntry>> FindRequest(std::string_view id) override {
    return real_->FindRequest(id);
  }
  absl::StatusOr<std::optional<storage::Item>> ReadItem(std::string_view key) override {
    ++record_reads;
    return real_->ReadItem(key);
  }
  absl::StatusOr<storage::SearchPage> Search(const storage::SearchQuery& query) override {
    ++searches;
    return real_->Search(query);
  }
  absl::Status PutChunks(std::span<const storage::Chunk> chunks) override {
    return real_->PutChunks(chunks);
  }
  MaybeBytes ReadChunk(std::string_view hash) override {
    ++chunk_reads;
    return real_->ReadChunk(hash);
  }
  absl::Status PutLeased(std::string_view key, std::string_view value, absl::Time now,
                         absl::Duration lifetime) override {
    return real_->PutLeased(key, value, now, lifetime);
  }
  MaybeBytes ReadLeased(std::string_view key, absl::Time now) override {
    return real_->ReadLeased(key, now);
  }
  absl::StatusOr<std::vector<storage::LogEntry>> ReadLogBack(std::string_view scope,
                                                             Revision through,
                                                             size_t limit) override {
    return real_->ReadLogBack(scope, through, limit);
  }
  absl::StatusOr<std::vector<storage::Record>> ScanLeased(std::string_view prefix,
                                                          absl::Time now) override {
    return real_->ScanLeased(prefix, now);
  }
  absl::Status RemoveLeased(std::string_view key) override { return real_->RemoveLeased(key); }
  absl::StatusOr<std::vector<storage::RecordVersion>> ScanVersions(int64_t after) override {
    return real_->ScanVersions(after);
  }
  absl::Status RemoveVersions(std::span<const int64_t> positions) override {
    return real_->RemoveVersions(positions);
  }
  absl::StatusOr<std::vector<storage::ChunkStub>> ScanChunks(int64_t after) override {
    return real_->ScanChunks(after);
  }
  absl::Status RemoveChunks(std::span<const std::string> hashes) override {
    return real_->RemoveChunks(hashes);
  }

  std::atomic<int> item_writes = 0;
  std::atomic<int> record_reads = 0;
  std::atomic<int> scans = 0;
  std::atomic<int> searches = 0;
  std::atomic<int> chunk_reads = 0;

 private:
  const std::unique_ptr<Store> real_;
};

}  // namespace pegbar::testing

#endif  // PEGBAR_TESTS_SERVER_LIBRARY_COUNTING_STORE_H_
