#include "storage/sqlite/record_table.h"

#include <algorithm>

#include "storage/checksum.h"
#include "storage/damage.h"

namespace pegbar::storage::sqlite {
namespace {

// The value in a row that starts with (revision, checksum, value); nothing if it is a removal.
absl::StatusOr<NullableBlob> CheckedValue(const Query& row, std::string_view key) {
  const NullableBlob value = row.BlobOrNull(2);
  if (row.Integer(1) == Checksum(row.Integer(0), key, value)) return value;
  return DamagedRecord(key);
}

}  // namespace

absl::Status WriteRecord(Connection& connection, Revision revision, const RecordWrite& write) {
  const NullableBlob value = write.value;
  absl::Status status = connection.Execute(
      "INSERT INTO record_versions (key, revision, checksum, value) VALUES (?, ?, ?, ?)", write.key,
      revision, Checksum(revision, write.key, value), value);
  if (!status.ok()) return status;
  return connection.Execute(
      "REPLACE INTO record_keys (key, revision, version) VALUES (?, ?, last_insert_rowid())",
      write.key, revision);
}

absl::StatusOr<std::optional<std::string>> ReadRecord(Connection& connection, std::string_view key,
                                                      Revision at) {
  constexpr std::string_view kSql = R"sql(
      SELECT revision, checksum, value FROM record_versions
      WHERE key = ? AND revision <= ? ORDER BY revision DESC LIMIT 1)sql";
  Query query = connection.Select(kSql, key, at);
  if (query.Next()) {
    const absl::StatusOr<NullableBlob> value = CheckedValue(query, key);
    if (!value.ok()) return value.status();
    return std::optional<std::string>(*value);
  }
  if (!query.status().ok()) return query.status();
  return std::nullopt;
}

absl::StatusOr<std::vector<Record>> ScanRecords(Connection& connection, std::string_view prefix,
                                                std::string_view after, size_t limit, Revision at) {
  // A row for every key, even one that is younger than `at`, so that the loop sees the prefix end.
  // Only a key that has changed since `at` costs a search of the index.
  constexpr std::string_view kSql = R"sql(
      SELECT v.revision, v.checksum, v.value, k.key, v.id IS NULL AND k.revision > ?2
      FROM record_keys AS k LEFT JOIN record_versions AS v ON v.id =
        CASE WHEN k.revision <= ?2 THEN k.version ELSE (
          SELECT id FROM record_versions
          WHERE key = k.key AND revision <= ?2 ORDER BY revision DESC LIMIT 1) END
      WHERE k.key >= ?1 ORDER BY k.key)sql";
  const std::string first = std::max(std::string(prefix), std::string(after) + '\0');
  Query query = connection.Select(kSql, first, at);
  std::vector<Record> records;
  while (records.size() < limit && query.Next()) {
    const std::string_view key = query.Blob(3);
    if (!key.starts_with(prefix)) break;
    if (const bool younger = query.Integer(4) != 0; younger) continue;
    const absl::StatusOr<NullableBlob> value = CheckedValue(query, key);
    if (!value.ok()) return value.status();
    if (*value) records.push_back({std::string(key), std::string(**value)});
  }
  if (!query.status().ok()) return query.status();
  return records;
}

}  // namespace pegbar::storage::sqlite
