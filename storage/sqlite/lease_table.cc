#include "storage/sqlite/lease_table.h"

#include <cstdint>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "storage/sqlite/checksum.h"

namespace pegbar::storage::sqlite {
namespace {

// More than one, so that a backlog shrinks; few, so that the transaction stays short.
constexpr int64_t kExpiredFreedByPut = 4;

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
  if (query.Next()) {
    const std::string_view value = query.Blob(2);
    if (query.Integer(1) == Checksum(query.Integer(0), key, value)) return std::string(value);
    return absl::DataLossError(absl::StrCat("The leased value \"",
                                            absl::CHexEscape(std::string(key)),
                                            "\" is damaged. Send it again."));
  }
  if (!query.status().ok()) return query.status();
  return std::nullopt;
}

}  // namespace pegbar::storage::sqlite
