#ifndef PEGBAR_STORAGE_POSTGRES_CODEC_H_
#define PEGBAR_STORAGE_POSTGRES_CODEC_H_

#include <string>
#include <string_view>

#include "storage/postgres/connection.h"
#include "storage/sharing.h"

// What each table's rows are made of, and how they are checked when they are read.
namespace pegbar::storage::postgres {

// Each adds a row. The rows of one table are sent together if they are added together.
void WriteEntry(Batch& batch, Revision revision, std::string_view request_id,
                std::string_view entry, NullableBytes outline);
void WriteScope(Batch& batch, std::string_view scope, Revision revision);
void WriteVersion(Batch& batch, std::string_view key, Revision revision, NullableBytes value);
// Passes over one that is there.
void WriteChunk(Batch& batch, std::string_view hash, std::string_view data);
// These replace what their key has. A batch may have each key once. Null removes an item.
void WriteLease(Batch& batch, std::string_view key, int64_t expiry, std::string_view value);
void WriteItem(Batch& batch, std::string_view key, Revision revision, const Item* item);

// Each is given a row that starts with the columns named, and fails with DataLoss.
// (revision, request_id, checksum, entry)
absl::Status CheckEntry(const Row& row);
// (key, revision, checksum, value)
absl::Status CheckVersion(const Row& row);
// (key, expiry, checksum, value)
absl::Status CheckLease(const Row& row);
// (key, checksum, facts): all of an item but its summary. False if it is removed.
absl::StatusOr<bool> ReadFacts(const Row& row, Item& item);
// (summary_checksum, summary), from column `first`.
absl::Status ReadSummary(const Row& row, int first, std::string_view key, std::string& summary);

std::string PackOutline(Revision revision, const Commit& commit);
// (revision, outline)
absl::StatusOr<Outline> ReadOutline(const Row& row);

}  // namespace pegbar::storage::postgres

#endif  // PEGBAR_STORAGE_POSTGRES_CODEC_H_
