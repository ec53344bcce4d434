#ifndef PEGBAR_STORAGE_SEARCH_WORD_INDEX_H_
#define PEGBAR_STORAGE_SEARCH_WORD_INDEX_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/search/bitmap.h"
#include "storage/search/item.h"
#include "storage/search/mirror.h"

namespace pegbar::storage::search {

// A full-text index in memory, for a back end that has none. For one thread at a time.
class WordIndex {
 public:
  // Null removes what is there.
  void Set(Slot slot, const Item* item);

  // Nothing for a text without words. Only items within `scope`, if it is set, correct a word.
  absl::StatusOr<std::optional<TextMatches>> Match(
      std::string_view text, const std::optional<Bitmap>& scope,
      std::vector<SearchPage::Correction>& corrections) const;

 private:
  // Twice a slot, plus one if the word is in that item's name.
  using Posting = uint32_t;
  using Words = std::map<std::string, std::vector<Posting>>;  // Each list is sorted.

  struct OfSlot {
    int64_t texts_checksum = 0;
    std::vector<Words::iterator> words;
  };

  void Add(Slot slot, const std::string& word, bool in_name);
  bool Occurs(const std::string& word, bool as_prefix, const Bitmap& scope) const;
  TextMatches Starting(const std::vector<std::string>& prefixes) const;

  Words words_;
  std::vector<OfSlot> slots_;
};

}  // namespace pegbar::storage::search

#endif  // PEGBAR_STORAGE_SEARCH_WORD_INDEX_H_
