#include "storage/sqlite/lease_table.h"

#include <cstdint>

#include "storage/checksum.h"
#include "storage/damage.h"

namespace pegbar::storage::sqlite {
namespace {

// More than one, so that a backlog shrinks; few, so that the transaction stays short.
constexpr int64_t kExpiredFreedByPut = 4;

// From a row that starts with (expiry, checksum, value).
absl::StatusOr<std::string> CheckedValue(const Query& row, std::string_view key) {
  const std::string_view value = row.Blob(2);
  if (row.Integer(1) == Checksum(row.Integer(0), key, value)) return std::string(value);
  return DamagedLease(key);
}

}  // namespace

absl::Status PutLeased(Connection& connection, std::string_view key, std::string_view value,
                       absl::Time now, absl::Duration lifetime) {
  absl::Status status = connection.Execute(
      "DELETE FROM leases WHERE id IN (SELECT id FROM leases WHERE expiry <= ? LIMIT ?)",
      absl::ToUnixMicros(now), kExpiredFreedByPut);
  if (!status.ok()) return status;
  const int64_t expiry = absl::ToUnixMicros(now + lifetime);
  return connection.Execute(
      "REPLACE INTO leases (key, expiry, checksum, value) VALUES (?, ?, ?, ?)", key, expiry,
      Checksum(expiry, key, value), value);
}

absl::StatusOr<std::optional<std::string>> ReadLeased(Connection& connection, std::string_view key,
                                                      absl::Time now) {
  Query query =
      connection.Select("SELECT expiry, checksum, value FROM leases WHERE key = ? AND expiry > ?",
                        key, absl::ToUnixMicros(now));
  if (query.Next()) return CheckedValue(query, key);
  if (!query.status().ok()) return query.status();
  return std::nullopt;
}

absl::StatusOr<std::vector<Record>> ScanLeased(Connection& connection, std::string_view prefix,
                                               absl::Time now) {
  Query rows = connection.Select(
      "SELECT expiry, checksum, value, key FROM leases WHERE key >= ?1 AND "
      "substr(key, 1, length(?1)) = ?1 AND +expiry > ?2 ORDER BY key",
      prefix, absl::ToUnixMicros(now));
  std::vector<Record> leases;
  while (rows.Next()) {
    absl::StatusOr<std::string> value = CheckedValue(rows, rows.Blob(3));
    if (!value.ok()) return value.status();
    leases.push_back({std::string(rows.Blob(3)), *std::move(value)});
  }
  if (!rows.status().ok()) return rows.status();
  return leases;
}

absl::Status RemoveLeased(Connection& connection, std::string_view key) {
  return connection.Execute("DELETE FROM leases WHERE key = ?", key);
}

}  // namespace pegbar::storage::sqlite
