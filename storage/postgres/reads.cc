#include "storage/postgres/reads.h"

#include <algorithm>

#include "storage/postgres/codec.h"

namespace pegbar::storage::postgres {
namespace {

using MaybeBytes = absl::StatusOr<std::optional<std::string>>;
using Check = absl::Status (*)(const Row&);

constexpr int64_t kRowsInPage = 1024;
constexpr int64_t kBytesInPage = int64_t{4} << 20;
// One more than the bytes of a key that start_of() gives the index.
constexpr size_t kBeyondAnyKeySize = 2001;

// A key after all that start with `prefix`, and before all later ones.
std::string EndOf(std::string_view prefix) {
  std::string end(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  if (end.empty()) return std::string(kBeyondAnyKeySize, '\xff');
  end.back() = static_cast<char>(static_cast<unsigned char>(end.back()) + 1);
  return end;
}

absl::StatusOr<int64_t> FirstInteger(const absl::StatusOr<Result>& result) {
  if (!result.ok()) return result.status();
  return result->empty() ? 0 : (*result)[0].Integer(0);
}

// From rows that start with a key and have a value as their fourth column.
MaybeBytes FirstValue(const absl::StatusOr<Result>& result, Check check) {
  if (!result.ok()) return result.status();
  if (result->empty()) return std::nullopt;
  if (absl::Status status = check((*result)[0]); !status.ok()) return status;
  return std::optional<std::string>((*result)[0].BytesOrNull(3));
}

absl::StatusOr<std::vector<Record>> Records(const absl::StatusOr<Result>& result, Check check) {
  if (!result.ok()) return result.status();
  std::vector<Record> records;
  for (const Row row : result->rows()) {
    if (absl::Status status = check(row); !status.ok()) return status;
    records.push_back({std::string(row.Bytes(0)), std::string(row.Bytes(3))});
  }
  return records;
}

absl::StatusOr<std::vector<LogEntry>> Entries(const absl::StatusOr<Result>& result) {
  if (!result.ok()) return result.status();
  std::vector<LogEntry> entries;
  for (const Row row : result->rows()) {
    if (absl::Status status = CheckEntry(row); !status.ok()) return status;
    entries.push_back({row.Integer(0), std::string(row.Bytes(3))});
  }
  return entries;
}

}  // namespace

absl::StatusOr<Revision> Head(Pool& pool) {
  return FirstInteger(pool.Select("SELECT revision FROM head"));
}

MaybeBytes ReadRecord(Pool& pool, std::string_view key, Revision at) {
  constexpr const char* kSql = R"sql(
      SELECT key, revision, checksum, value FROM record_versions
      WHERE start_of(key) = start_of($1) AND hash_of(key) = hash_of($1) AND revision <= $2
      ORDER BY revision DESC LIMIT 1)sql";
  return FirstValue(pool.Select(kSql, key, at), CheckVersion);
}

absl::StatusOr<std::vector<Record>> ScanRecords(Pool& pool, std::string_view prefix,
                                                std::string_view after, size_t limit, Revision at) {
  // Only keys that share their indexed start are sorted.
  constexpr const char* kSql = R"sql(
      SELECT k.key, v.revision, v.checksum, v.value FROM record_keys AS k, LATERAL (
        SELECT revision, checksum, value FROM record_versions
        WHERE start_of(key) = start_of(k.key) AND hash_of(key) = hash_of(k.key) AND revision <= $4
        ORDER BY revision DESC LIMIT 1) AS v
      WHERE start_of(k.key) BETWEEN start_of($1) AND start_of($2)
        AND k.key >= $1 AND substr(k.key, 1, length($3)) = $3 AND v.value IS NOT NULL
      ORDER BY start_of(k.key), k.key LIMIT $5)sql";
  const std::string first = std::max(std::string(prefix), std::string(after) + '\0');
  return Records(pool.Select(kSql, first, EndOf(prefix), prefix, at, AtMost(limit)), CheckVersion);
}

// With an outer join, an entry that has gone missing fails its checksum.
absl::StatusOr<std::vector<LogEntry>> ReadLog(Pool& pool, std::string_view scope, Revision after,
                                              Revision through, size_t limit) {
  constexpr const char* kAll = R"sql(
      SELECT revision, request_id, checksum, entry FROM log
      WHERE revision > $1 AND revision <= $2 ORDER BY revision LIMIT $3)sql";
  constexpr const char* kOfScope = R"sql(
      SELECT s.revision, request_id, checksum, entry FROM log_scopes AS s LEFT JOIN LATERAL (
        SELECT * FROM log WHERE revision = s.revision LIMIT 1) AS l ON true
      WHERE scope = $4 AND s.revision > $1 AND s.revision <= $2 ORDER BY s.revision LIMIT $3)sql";
  return Entries(scope.empty() ? pool.Select(kAll, after, through, AtMost(limit))
                               : pool.Select(kOfScope, after, through, AtMost(limit), scope));
}

absl::StatusOr<std::vector<LogEntry>> ReadLogBack(Pool& pool, std::string_view scope,
                                                  Revision through, size_t limit) {
  constexpr const char* kAll = R"sql(
      SELECT revision, request_id, checksum, entry FROM log
      WHERE revision <= $1 ORDER BY revision DESC LIMIT $2)sql";
  constexpr const char* kOfScope = R"sql(
      SELECT s.revision, request_id, checksum, entry FROM log_scopes AS s LEFT JOIN LATERAL (
        SELECT * FROM log WHERE revision = s.revision LIMIT 1) AS l ON true
      WHERE scope = $3 AND s.revision <= $1 ORDER BY s.revision DESC LIMIT $2)sql";
  return Entries(scope.empty() ? pool.Select(kAll, through, AtMost(limit))
                               : pool.Select(kOfScope, through, AtMost(limit), scope));
}

absl::StatusOr<Revision> LastChange(Pool& pool, std::string_view scope, Revision at) {
  constexpr const char* kAll =
      "SELECT revision FROM log WHERE revision <= $1 ORDER BY revision DESC LIMIT 1";
  constexpr const char* kOfScope = R"sql(
      SELECT revision FROM log_scopes WHERE scope = $2 AND revision <= $1
      ORDER BY revision DESC LIMIT 1)sql";
  return FirstInteger(scope.empty() ? pool.Select(kAll, at) : pool.Select(kOfScope, at, scope));
}

absl::StatusOr<std::optional<LogEntry>> FindRequest(Pool& pool, std::string_view request_id) {
  absl::StatusOr<std::vector<LogEntry>> found = Entries(pool.Select(
      "SELECT revision, request_id, checksum, entry FROM log WHERE request_id = $1", request_id));
  if (!found.ok()) return found.status();
  if (found->empty()) return std::nullopt;
  return std::move(found->front());
}

absl::StatusOr<std::optional<Item>> ReadItem(Pool& pool, std::string_view key) {
  const absl::StatusOr<Result> found = pool.Select(
      "SELECT key, checksum, facts, summary_checksum, summary FROM items WHERE key = $1", key);
  if (!found.ok()) return found.status();
  Item item;
  const absl::StatusOr<bool> live = found->empty() ? false : ReadFacts((*found)[0], item);
  if (!live.ok()) return live.status();
  if (!*live) return std::nullopt;
  if (absl::Status status = ReadSummary((*found)[0], 3, key, item.summary); !status.ok()) {
    return status;
  }
  return item;
}

MaybeBytes ReadChunk(Pool& pool, std::string_view hash) {
  const absl::StatusOr<Result> found = pool.Select("SELECT data FROM chunks WHERE hash = $1", hash);
  if (!found.ok()) return found.status();
  if (found->empty()) return std::nullopt;
  return std::string((*found)[0].Bytes(0));
}

// Adding 0 keeps these two off the index of expiries.
MaybeBytes ReadLeased(Pool& pool, std::string_view key, absl::Time now) {
  constexpr const char* kSql =
      "SELECT key, expiry, checksum, value FROM leases WHERE key = $1 AND expiry + 0 > $2";
  return FirstValue(pool.Select(kSql, key, absl::ToUnixMicros(now)), CheckLease);
}

absl::StatusOr<std::vector<Record>> ScanLeased(Pool& pool, std::string_view prefix,
                                               absl::Time now) {
  constexpr const char* kSql = R"sql(
      SELECT key, expiry, checksum, value FROM leases
      WHERE key >= $1 AND key < $2 AND expiry + 0 > $3 ORDER BY key)sql";
  return Records(pool.Select(kSql, prefix, EndOf(prefix), absl::ToUnixMicros(now)), CheckLease);
}

absl::StatusOr<std::vector<RecordVersion>> ScanVersions(Pool& pool, int64_t after) {
  constexpr const char* kSql = R"sql(
      SELECT key, revision, checksum, value, id, (
        SELECT revision FROM record_versions
        WHERE start_of(key) = start_of(v.key) AND hash_of(key) = hash_of(v.key)
          AND revision > v.revision ORDER BY revision LIMIT 1)
      FROM (
        SELECT *, sum(length(value)) OVER (
          ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
        FROM record_versions WHERE id > $1 ORDER BY id LIMIT $2) AS v
      WHERE coalesce(bytes_before, 0) < $3 ORDER BY id)sql";
  const absl::StatusOr<Result> found = pool.Select(kSql, after, kRowsInPage, kBytesInPage);
  if (!found.ok()) return found.status();
  std::vector<RecordVersion> page;
  for (const Row row : found->rows()) {
    if (absl::Status status = CheckVersion(row); !status.ok()) return status;
    page.push_back({.position = row.Integer(4),
                    .key = std::string(row.Bytes(0)),
                    .value = std::optional<std::string>(row.BytesOrNull(3)),
                    .from = row.Integer(1),
                    .until = row.IsNull(5) ? kNoEnd : row.Integer(5)});
  }
  return page;
}

absl::StatusOr<std::vector<ChunkStub>> ScanChunks(Pool& pool, int64_t after) {
  constexpr const char* kSql = R"sql(
      SELECT id, hash, length(data)::bigint, substr(data, 1, $2::integer) FROM chunks
      WHERE id > $1 ORDER BY id LIMIT $3)sql";
  const absl::StatusOr<Result> found = pool.Select(kSql, after, kChunkStubBytes, kRowsInPage);
  if (!found.ok()) return found.status();
  std::vector<ChunkStub> page;
  for (const Row row : found->rows()) {
    page.push_back(
        {row.Integer(0), std::string(row.Bytes(1)), row.Integer(2), std::string(row.Bytes(3))});
  }
  return page;
}

}  // namespace pegbar::storage::postgres
