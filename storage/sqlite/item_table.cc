#include "storage/sqlite/item_table.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "storage/checksum.h"
#include "storage/damage.h"
#include "storage/search/packing.h"
#include "storage/search/term_packing.h"
#include "storage/search/words.h"

namespace pegbar::storage::sqlite {
namespace {

using search::PackNumber;
using search::PackText;
using search::Unpacker;

constexpr char kTables[] = R"sql(
DROP TABLE IF EXISTS items;
DROP TABLE IF EXISTS item_details;
DROP TABLE IF EXISTS item_words;
DROP TABLE IF EXISTS words;
DROP TABLE IF EXISTS items_reset;

-- What a mirror holds. A removed item keeps its row, so that mirrors learn of it.
CREATE TABLE items (
  id INTEGER PRIMARY KEY,
  key BLOB NOT NULL UNIQUE,
  revision INTEGER NOT NULL,
  checksum INTEGER NOT NULL,
  facts BLOB  -- NULL: removed.
) STRICT;
CREATE INDEX items_by_revision ON items (revision);

CREATE TABLE item_details (
  id INTEGER PRIMARY KEY,
  checksum INTEGER NOT NULL,
  details BLOB NOT NULL
) STRICT;

-- The words are made before they get here, and this tokenizer only splits them at spaces.
CREATE VIRTUAL TABLE item_words USING fts5 (
  name, texts, tokenize = ascii, detail = column, columnsize = 0);

-- Each word once, with the count of the columns that have it. FTS5's own list of words reads
-- all the matches of each word that it passes.
CREATE TABLE words (word BLOB PRIMARY KEY, uses INTEGER NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE items_reset (revision INTEGER NOT NULL) STRICT;
)sql";

std::string PackFacts(const Item& item) {
  std::string bytes;
  PackText(item.name, bytes);
  PackNumber(item.numbers, bytes);
  search::PackTerms(item.terms, bytes);
  return bytes;
}

// The name is here too, so that equal details mean equal words.
std::string PackDetails(const Item& item) {
  std::string bytes;
  PackText(item.name, bytes);
  PackText(item.summary, bytes);
  for (const std::string& text : item.texts) PackText(text, bytes);
  return bytes;
}

absl::Status CountWords(Connection& connection, const ItemWords& before, const ItemWords& after) {
  std::map<std::string, int64_t> gains;
  for (const auto& [words, gain] : {std::pair(&before, -1), std::pair(&after, 1)}) {
    for (const std::string* column : {&words->name, &words->texts}) {
      for (const auto word : absl::StrSplit(*column, ' ', absl::SkipEmpty())) {
        gains[std::string(word)] += gain;
      }
    }
  }
  for (const auto& [word, gain] : gains) {
    if (gain == 0) continue;
    absl::Status status = connection.Execute(
        "INSERT INTO words VALUES (?1, ?2) ON CONFLICT DO UPDATE SET uses = uses + ?2", word, gain);
    if (status.ok() && gain < 0) {
      status = connection.Execute("DELETE FROM words WHERE word = ? AND uses <= 0", word);
    }
    if (!status.ok()) return status;
  }
  return absl::OkStatus();
}

absl::Status WriteWords(Connection& connection, int64_t id, const std::optional<ItemWords>& words) {
  const absl::StatusOr<std::optional<ItemWords>> before = ReadWords(connection, id);
  if (!before.ok() || *before == words) return before.status();
  absl::Status status =
      CountWords(connection, before->value_or(ItemWords()), words.value_or(ItemWords()));
  if (status.ok() && *before) {
    status = connection.Execute("DELETE FROM item_words WHERE rowid = ?", id);
  }
  if (!status.ok() || !words) return status;
  return connection.Execute(
      "INSERT INTO item_words (rowid, name, texts) VALUES (?, CAST(? AS TEXT), CAST(? AS TEXT))",
      id, words->name, words->texts);
}

absl::Status WriteDetails(Connection& connection, int64_t id, const ItemWrite& write) {
  if (!write.item) {
    const absl::Status status = connection.Execute("DELETE FROM item_details WHERE id = ?", id);
    return status.ok() ? WriteWords(connection, id, std::nullopt) : status;
  }
  const std::string details = PackDetails(*write.item);
  const int64_t checksum = Checksum(id, write.key, details);
  const absl::StatusOr<int64_t> unchanged = connection.SelectInteger(
      "SELECT checksum = ? AND details = ? FROM item_details WHERE id = ?", checksum, details, id);
  if (!unchanged.ok() || *unchanged != 0) return unchanged.status();
  const absl::Status status =
      connection.Execute("REPLACE INTO item_details VALUES (?, ?, ?)", id, checksum, details);
  return status.ok() ? WriteWords(connection, id, WordsOf(*write.item)) : status;
}

}  // namespace

absl::Status ResetItems(Connection& connection, Revision revision) {
  return connection.ExecuteScript(
      absl::StrCat(kTables, "INSERT INTO items_reset VALUES (", revision, ")").c_str());
}

absl::Status WriteItem(Connection& connection, Revision revision, const ItemWrite& write) {
  const absl::StatusOr<int64_t> id = connection.SelectInteger(
      "SELECT coalesce((SELECT id FROM items WHERE key = ?), (SELECT max(id) + 1 FROM items), 1)",
      write.key);
  if (!id.ok()) return id.status();
  const std::string bytes = write.item ? PackFacts(*write.item) : "";
  const NullableBlob facts = write.item ? NullableBlob(bytes) : std::nullopt;
  constexpr std::string_view kSql = R"sql(
      INSERT INTO items VALUES (?1, ?2, ?3, ?4, ?5)
      ON CONFLICT (id) DO UPDATE SET revision = ?3, checksum = ?4, facts = ?5)sql";
  const absl::Status status =
      connection.Execute(kSql, *id, write.key, revision, Checksum(*id, write.key, facts), facts);
  return status.ok() ? WriteDetails(connection, *id, write) : status;
}

absl::StatusOr<bool> ReadFacts(const Query& row, Item& item) {
  const NullableBlob bytes = row.BlobOrNull(3);
  const std::string_view key = row.Blob(1);
  if (row.Integer(2) != Checksum(row.Integer(0), key, bytes)) return DamagedItem(key);
  if (!bytes) return false;
  Unpacker facts(*bytes);
  item.name = facts.Text();
  item.numbers = facts.Number<ItemNumbers>();
  search::UnpackTerms(facts, item.terms);
  if (!facts.ok()) return DamagedItem(key);
  return true;
}

absl::Status ReadDetails(Connection& connection, int64_t id, std::string_view key, Item& item) {
  Query query = connection.Select("SELECT checksum, details FROM item_details WHERE id = ?", id);
  if (!query.Next()) return query.status().ok() ? DamagedItem(key) : query.status();
  if (query.Integer(0) != Checksum(id, key, query.Blob(1))) return DamagedItem(key);
  Unpacker details(query.Blob(1));
  item.name = details.Text();
  item.summary = details.Text();
  item.texts.clear();
  while (!details.done()) item.texts.emplace_back(details.Text());
  return details.ok() ? absl::OkStatus() : DamagedItem(key);
}

absl::StatusOr<std::optional<Item>> ReadItem(Connection& connection, std::string_view key) {
  Query query = connection.Select("SELECT id, key, checksum, facts FROM items WHERE key = ?", key);
  Item item;
  const absl::StatusOr<bool> live = query.Next() ? ReadFacts(query, item) : false;
  if (!query.status().ok()) return query.status();
  if (!live.ok()) return live.status();
  if (!*live) return std::nullopt;
  // The open query keeps both reads at one revision.
  absl::Status status = ReadDetails(connection, query.Integer(0), key, item);
  if (!status.ok()) return status;
  return item;
}

ItemWords WordsOf(const Item& item) {
  return {absl::StrJoin(search::IndexWords({&item.name, 1}), " "),
          absl::StrJoin(search::IndexWords(item.texts), " ")};
}

absl::StatusOr<std::optional<ItemWords>> ReadWords(Connection& connection, int64_t id) {
  Query query = connection.Select("SELECT name, texts FROM item_words WHERE rowid = ?", id);
  if (query.Next()) return ItemWords{std::string(query.Blob(0)), std::string(query.Blob(1))};
  if (!query.status().ok()) return query.status();
  return std::nullopt;
}

}  // namespace pegbar::storage::sqlite
