#include "storage/postgres/codec.h"

#include "absl/strings/str_cat.h"
#include "storage/checksum.h"
#include "storage/damage.h"
#include "storage/search/packing.h"
#include "storage/search/term_packing.h"

namespace pegbar::storage::postgres {
namespace {

using search::PackNumber;
using search::PackText;
using search::Unpacker;

// Of a row that starts with (key, number, checksum, value).
bool HasChecksum(const Row& row) {
  return row.Integer(2) == Checksum(row.Integer(1), row.Bytes(0), row.BytesOrNull(3));
}

std::string PackFacts(const Item& item) {
  std::string bytes;
  PackText(item.name, bytes);
  PackNumber(item.numbers, bytes);
  PackNumber(static_cast<uint32_t>(item.texts.size()), bytes);
  for (const std::string& text : item.texts) PackText(text, bytes);
  search::PackTerms(item.terms, bytes);
  return bytes;
}

}  // namespace

void WriteEntry(Batch& batch, Revision revision, std::string_view request_id,
                std::string_view entry, NullableBytes outline) {
  batch.AddRow("INSERT INTO log SELECT * FROM unnest($1, $2, $3, $4, $5)", revision,
               request_id.empty() ? NullableBytes() : request_id,
               Checksum(revision, request_id, entry), entry, outline);
}

void WriteScope(Batch& batch, std::string_view scope, Revision revision) {
  batch.AddRow("INSERT INTO log_scopes SELECT * FROM unnest($1, $2)", scope, revision);
}

void WriteVersion(Batch& batch, std::string_view key, Revision revision, NullableBytes value) {
  batch.AddRow(R"sql(
      WITH written AS (
        INSERT INTO record_versions (key, revision, checksum, value)
        SELECT * FROM unnest($1, $2, $3, $4) RETURNING key)
      INSERT INTO record_keys SELECT key FROM written ON CONFLICT DO NOTHING)sql",
               key, revision, Checksum(revision, key, value), value);
}

void WriteChunk(Batch& batch, std::string_view hash, std::string_view data) {
  batch.AddRow(
      "INSERT INTO chunks (hash, data) SELECT * FROM unnest($1, $2) ON CONFLICT DO NOTHING", hash,
      data);
}

void WriteLease(Batch& batch, std::string_view key, int64_t expiry, std::string_view value) {
  batch.AddRow(R"sql(
      INSERT INTO leases SELECT * FROM unnest($1, $2, $3, $4) ON CONFLICT (key) DO UPDATE
      SET expiry = excluded.expiry, checksum = excluded.checksum, value = excluded.value)sql",
               key, expiry, Checksum(expiry, key, value), value);
}

void WriteItem(Batch& batch, std::string_view key, Revision revision, const Item* item) {
  const std::string bytes = item ? PackFacts(*item) : "";
  const NullableBytes facts = item ? NullableBytes(bytes) : std::nullopt;
  const std::string_view summary = item ? item->summary : std::string_view();
  batch.AddRow(R"sql(
      INSERT INTO items SELECT * FROM unnest($1, $2, $3, $4, $5, $6) ON CONFLICT (key) DO UPDATE
      SET revision = excluded.revision, checksum = excluded.checksum, facts = excluded.facts,
          summary_checksum = excluded.summary_checksum, summary = excluded.summary)sql",
               key, revision, Checksum(0, key, facts), Checksum(1, key, summary), facts, summary);
}

absl::Status CheckEntry(const Row& row) {
  if (row.Integer(2) == Checksum(row.Integer(0), row.Bytes(1), row.BytesOrNull(3))) {
    return absl::OkStatus();
  }
  return DamagedEntry(row.Integer(0));
}

absl::Status CheckVersion(const Row& row) {
  return HasChecksum(row) ? absl::OkStatus() : DamagedRecord(row.Bytes(0));
}

absl::Status CheckLease(const Row& row) {
  return HasChecksum(row) ? absl::OkStatus() : DamagedLease(row.Bytes(0));
}

absl::StatusOr<bool> ReadFacts(const Row& row, Item& item) {
  const NullableBytes bytes = row.BytesOrNull(2);
  if (row.Integer(1) != Checksum(0, row.Bytes(0), bytes)) return DamagedItem(row.Bytes(0));
  if (!bytes) return false;
  Unpacker facts(*bytes);
  item.name = facts.Text();
  item.numbers = facts.Number<ItemNumbers>();
  item.texts.clear();
  for (auto left = facts.Number<uint32_t>(); left > 0 && facts.ok(); --left) {
    item.texts.emplace_back(facts.Text());
  }
  search::UnpackTerms(facts, item.terms);
  if (!facts.ok()) return DamagedItem(row.Bytes(0));
  return true;
}

absl::Status ReadSummary(const Row& row, int first, std::string_view key, std::string& summary) {
  if (row.Integer(first) != Checksum(1, key, row.BytesOrNull(first + 1))) return DamagedItem(key);
  summary = row.Bytes(first + 1);
  return absl::OkStatus();
}

std::string PackOutline(Revision revision, const Commit& commit) {
  std::string key_spaces;
  for (const RecordWrite& write : commit.writes) {
    if (!write.key.empty() && key_spaces.find(write.key[0]) == std::string::npos) {
      key_spaces += write.key[0];
    }
  }
  std::string body;
  PackText(key_spaces, body);
  for (const std::string& scope : commit.scopes) PackText(scope, body);
  std::string bytes;
  PackNumber(Checksum(revision, body, std::nullopt), bytes);
  return bytes + body;
}

absl::StatusOr<Outline> ReadOutline(const Row& row) {
  Outline outline{.revision = row.Integer(0)};
  Unpacker bytes(row.Bytes(1));
  const auto checksum = bytes.Number<int64_t>();
  if (!bytes.ok() ||
      checksum != Checksum(outline.revision, row.Bytes(1).substr(sizeof(checksum)), std::nullopt)) {
    return absl::DataLossError(
        absl::StrCat("This server cannot tell what revision ", outline.revision,
                     " changed, as its outline is damaged. Restart the server."));
  }
  outline.key_spaces = bytes.Text();
  while (!bytes.done()) outline.scopes.emplace_back(bytes.Text());
  return outline;
}

}  // namespace pegbar::storage::postgres
