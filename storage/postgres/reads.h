#ifndef PEGBAR_STORAGE_POSTGRES_READS_H_
#define PEGBAR_STORAGE_POSTGRES_READS_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/postgres/pool.h"
#include "storage/store.h"

// These have the contracts of Store's methods of the same names. Each is one statement.
namespace pegbar::storage::postgres {

absl::StatusOr<Revision> Head(Pool& pool);

absl::StatusOr<std::optional<std::string>> ReadRecord(Pool& pool, std::string_view key,
                                                      Revision at);
absl::StatusOr<std::vector<Record>> ScanRecords(Pool& pool, std::string_view prefix,
                                                std::string_view after, size_t limit, Revision at);

absl::StatusOr<std::vector<LogEntry>> ReadLog(Pool& pool, std::string_view scope, Revision after,
                                              Revision through, size_t limit);
absl::StatusOr<std::vector<LogEntry>> ReadLogBack(Pool& pool, std::string_view scope,
                                                  Revision through, size_t limit);
absl::StatusOr<Revision> LastChange(Pool& pool, std::string_view scope, Revision at);
absl::StatusOr<std::optional<LogEntry>> FindRequest(Pool& pool, std::string_view request_id);

absl::StatusOr<std::optional<Item>> ReadItem(Pool& pool, std::string_view key);
absl::StatusOr<std::optional<std::string>> ReadChunk(Pool& pool, std::string_view hash);

absl::StatusOr<std::optional<std::string>> ReadLeased(Pool& pool, std::string_view key,
                                                      absl::Time now);
absl::StatusOr<std::vector<Record>> ScanLeased(Pool& pool, std::string_view prefix, absl::Time now);

absl::StatusOr<std::vector<RecordVersion>> ScanVersions(Pool& pool, int64_t after);
absl::StatusOr<std::vector<ChunkStub>> ScanChunks(Pool& pool, int64_t after);

}  // namespace pegbar::storage::postgres

#endif  // PEGBAR_STORAGE_POSTGRES_READS_H_
