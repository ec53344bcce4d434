#include "storage/sqlite/pruning.h"

#include "storage/checksum.h"
#include "storage/damage.h"

namespace pegbar::storage::sqlite {
namespace {

constexpr size_t kRowsInPage = 1024;
constexpr size_t kBytesInPage = size_t{4} << 20;

}  // namespace

absl::StatusOr<std::vector<RecordVersion>> ScanVersions(Connection& connection, int64_t after) {
  Query rows = connection.Select(R"sql(
      SELECT id, key, revision, checksum, value,
        (SELECT min(revision) FROM record_versions WHERE key = v.key AND revision > v.revision)
      FROM record_versions AS v WHERE id > ? ORDER BY id)sql",
                                 after);
  std::vector<RecordVersion> page;
  for (size_t bytes = 0; page.size() < kRowsInPage && bytes < kBytesInPage && rows.Next();) {
    const NullableBlob value = rows.BlobOrNull(4);
    if (rows.Integer(3) != Checksum(rows.Integer(2), rows.Blob(1), value)) {
      return DamagedRecord(rows.Blob(1));
    }
    page.push_back({.position = rows.Integer(0),
                    .key = std::string(rows.Blob(1)),
                    .value = std::optional<std::string>(value),
                    .from = rows.Integer(2),
                    .until = rows.IsNull(5) ? kNoEnd : rows.Integer(5)});
    bytes += value.value_or("").size();
  }
  if (!rows.status().ok()) return rows.status();
  return page;
}

absl::Status RemoveVersions(Connection& connection, std::span<const int64_t> positions) {
  for (const int64_t position : positions) {
    absl::Status status = connection.Execute(R"sql(
        DELETE FROM record_versions AS v WHERE id = ?
        AND id != (SELECT version FROM record_keys WHERE key = v.key))sql",
                                             position);
    if (!status.ok()) return status;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<ChunkStub>> ScanChunks(Connection& connection, int64_t after) {
  Query rows = connection.Select(
      "SELECT id, hash, length(data), substr(data, 1, ?) FROM chunks WHERE id > ? ORDER BY id",
      kChunkStubBytes, after);
  std::vector<ChunkStub> page;
  while (page.size() < kRowsInPage && rows.Next()) {
    page.push_back(
        {rows.Integer(0), std::string(rows.Blob(1)), rows.Integer(2), std::string(rows.Blob(3))});
  }
  if (!rows.status().ok()) return rows.status();
  return page;
}

absl::Status RemoveChunks(Connection& connection, std::span<const std::string> hashes) {
  for (const std::string& hash : hashes) {
    absl::Status status = connection.Execute("DELETE FROM chunks WHERE hash = ?", hash);
    if (!status.ok()) return status;
  }
  return absl::OkStatus();
}

}  // namespace pegbar::storage::sqlite
