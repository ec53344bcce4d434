#include "storage/sqlite/verify.h"

#include <map>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "storage/checksum.h"
#include "storage/damage.h"
#include "storage/sqlite/item_table.h"

namespace pegbar::storage::sqlite {
namespace {

using absl::StrCat;

absl::Status VerifyPages(Connection& connection, const Verification& verification) {
  Query rows = connection.Select("PRAGMA main.integrity_check");
  while (rows.Next()) {
    if (rows.Blob(0) == "ok") continue;
    verification.report(StrCat("the database file is damaged: ",
                               absl::StrReplaceAll(std::string(rows.Blob(0)), {{"\n", " "}})));
  }
  return rows.status();
}

absl::Status VerifyLog(Connection& connection, const Verification& verification) {
  Query rows =
      connection.Select("SELECT revision, request_id, checksum, entry FROM log ORDER BY 1");
  for (Revision expected = 1; rows.Next(); expected = rows.Integer(0) + 1) {
    const Revision revision = rows.Integer(0);
    if (revision != expected) {
      verification.report(StrCat("the log goes from revision ", expected - 1, " to ", revision));
    }
    if (rows.Integer(2) != Checksum(revision, rows.Blob(1), rows.Blob(3))) {
      verification.report(StrCat("the log entry of revision ", revision, " fails its checksum"));
    }
  }
  if (!rows.status().ok()) return rows.status();
  Query lost = connection.Select(R"sql(
      SELECT revision FROM log_scopes WHERE revision NOT IN (SELECT revision FROM log) UNION
      SELECT revision FROM record_versions WHERE revision NOT IN (SELECT revision FROM log))sql");
  while (lost.Next()) {
    verification.report(StrCat("revision ", lost.Integer(0), " has changes but no log entry"));
  }
  return lost.status();
}

absl::Status VerifyRecords(Connection& connection, const Verification& verification) {
  Query rows = connection.Select("SELECT key, revision, checksum, value FROM record_versions");
  while (rows.Next()) {
    if (rows.Integer(2) == Checksum(rows.Integer(1), rows.Blob(0), rows.BlobOrNull(3))) continue;
    verification.report(StrCat("the record ", QuotedKey(rows.Blob(0)), " of revision ",
                               rows.Integer(1), " fails its checksum"));
  }
  if (!rows.status().ok()) return rows.status();
  // With max(), SQLite takes the other columns from the row that has it.
  Query keys = connection.Select(R"sql(
      SELECT v.key FROM (SELECT key, max(revision) AS revision, id FROM record_versions GROUP BY key)
        AS v LEFT JOIN record_keys AS k USING (key)
      WHERE k.version IS NOT v.id OR k.revision IS NOT v.revision
      UNION SELECT key FROM record_keys AS k
      WHERE NOT EXISTS (SELECT 1 FROM record_versions WHERE key = k.key))sql");
  while (keys.Next()) {
    verification.report(StrCat("the list of keys does not name the latest version of the record ",
                               QuotedKey(keys.Blob(0))));
  }
  return keys.status();
}

absl::Status VerifyChunks(Connection& connection, const Verification& verification) {
  Query rows = connection.Select("SELECT hash, data FROM chunks");
  while (rows.Next()) {
    if (verification.hash(rows.Blob(1)) == rows.Blob(0)) continue;
    verification.report(StrCat("the chunk ", absl::BytesToHexString(std::string(rows.Blob(0))),
                               " does not have its hash"));
  }
  return rows.status();
}

absl::Status VerifyLeases(Connection& connection, const Verification& verification) {
  Query rows = connection.Select("SELECT key, expiry, checksum, value FROM leases");
  while (rows.Next()) {
    if (rows.Integer(2) == Checksum(rows.Integer(1), rows.Blob(0), rows.Blob(3))) continue;
    verification.report(
        StrCat("the leased value ", QuotedKey(rows.Blob(0)), " fails its checksum"));
  }
  return rows.status();
}

// What the full-text index must hold for the items, by their ids.
struct Postings {
  struct OfItem {
    std::string key;
    uint64_t sum = 0;  // Of a hash of each word and its column.
    bool stored = true;
  };
  std::map<int64_t, OfItem> items;
  absl::flat_hash_map<std::string, int64_t> uses;
};

uint64_t HashOfPosting(std::string_view column, std::string_view word) {
  return static_cast<uint64_t>(Checksum(0, column, word));
}

absl::Status GatherPostings(Connection& connection, const Verification& verification,
                            Postings& postings) {
  Query rows = connection.Select("SELECT id, key, checksum, facts FROM items");
  for (Item item; rows.Next();) {
    const int64_t id = rows.Integer(0);
    const absl::StatusOr<bool> live = ReadFacts(rows, item);
    if (live.ok() && !*live) continue;
    if (!live.ok() || !ReadDetails(connection, id, rows.Blob(1), item).ok()) {
      verification.report(
          StrCat("the search item ", QuotedKey(rows.Blob(1)), " fails its checksum"));
      continue;
    }
    const ItemWords words = WordsOf(item);
    const absl::StatusOr<std::optional<ItemWords>> stored = ReadWords(connection, id);
    if (!stored.ok()) return stored.status();
    Postings::OfItem& of_item = postings.items[id];
    of_item = {.key = std::string(rows.Blob(1)), .stored = *stored == words};
    for (const auto& [column, text] : {std::pair("name", &words.name), {"texts", &words.texts}}) {
      for (const auto word : absl::StrSplit(*text, ' ', absl::SkipEmpty())) {
        of_item.sum += HashOfPosting(column, {word.data(), word.size()});
        ++postings.uses[std::string(word)];
      }
    }
  }
  return rows.status();
}

// FTS5's own check is a write, so this reads its index back.
absl::Status VerifyItems(Connection& connection, const Verification& verification) {
  Postings postings;
  absl::Status status = GatherPostings(connection, verification, postings);
  status.Update(connection.ExecuteScript(
      "CREATE VIRTUAL TABLE temp.postings USING fts5vocab (main, item_words, instance)"));
  if (!status.ok()) return status;
  Query found = connection.Select("SELECT doc, col, term FROM temp.postings");
  while (found.Next()) {
    postings.items[found.Integer(0)].sum -= HashOfPosting(found.Blob(1), found.Blob(2));
  }
  if (!found.status().ok()) return found.status();
  for (const auto& [id, item] : postings.items) {
    if (item.sum == 0 && item.stored) continue;
    verification.report(StrCat("the full-text index has the wrong words for the search item ",
                               item.key.empty() ? StrCat("in row ", id) : QuotedKey(item.key)));
  }
  Query words = connection.Select("SELECT word, uses FROM words");
  while (words.Next()) postings.uses[std::string(words.Blob(0))] -= words.Integer(1);
  if (!words.status().ok()) return words.status();
  for (const auto& [word, uses] : postings.uses) {
    if (uses != 0) verification.report(StrCat("the list of words miscounts ", QuotedKey(word)));
  }
  return absl::OkStatus();
}

}  // namespace

void Verify(Connection& connection, const Verification& verification) {
  for (const auto& [verify, what] : {std::pair(&VerifyPages, "the database file"),
                                     {&VerifyLog, "the log"},
                                     {&VerifyRecords, "the records"},
                                     {&VerifyChunks, "the chunks"},
                                     {&VerifyLeases, "the tokens, locks and uploads"},
                                     {&VerifyItems, "the search index"}}) {
    const absl::Status status = verify(connection, verification);
    if (!status.ok()) verification.report(StrCat(what, " cannot be read: ", status.message()));
  }
}

}  // namespace pegbar::storage::sqlite
