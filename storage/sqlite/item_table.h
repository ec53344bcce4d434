#ifndef PEGBAR_STORAGE_SQLITE_ITEM_TABLE_H_
#define PEGBAR_STORAGE_SQLITE_ITEM_TABLE_H_

#include <optional>
#include <string>
#include <string_view>

#include "storage/sqlite/connection.h"
#include "storage/store.h"

// The items that search finds, as they are at the head, and their words.
namespace pegbar::storage::sqlite {

// Makes the tables afresh, whatever state they are in. `revision` tells a mirror that it is void.
absl::Status ResetItems(Connection& connection, Revision revision);

absl::Status WriteItem(Connection& connection, Revision revision, const ItemWrite& write);

absl::StatusOr<std::optional<Item>> ReadItem(Connection& connection, std::string_view key);

// Reads a row of `items` that starts with (id, key, checksum, facts) into the name, terms and
// numbers of `item`. False if it is that of a removed item.
absl::StatusOr<bool> ReadFacts(const Query& row, Item& item);

// Reads the name, summary and texts.
absl::Status ReadDetails(Connection& connection, int64_t id, std::string_view key, Item& item);

// What the full-text index holds of an item: words between spaces.
struct ItemWords {
  std::string name;
  std::string texts;

  friend bool operator==(const ItemWords&, const ItemWords&) = default;
};
ItemWords WordsOf(const Item& item);
absl::StatusOr<std::optional<ItemWords>> ReadWords(Connection& connection, int64_t id);

}  // namespace pegbar::storage::sqlite

#endif  // PEGBAR_STORAGE_SQLITE_ITEM_TABLE_H_
