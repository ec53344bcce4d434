#ifndef PEGBAR_STORAGE_SEARCH_TEXT_MATCH_H_
#define PEGBAR_STORAGE_SEARCH_TEXT_MATCH_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "storage/search/item.h"

// From a query's text to what a full-text index is asked.
namespace pegbar::storage::search {

// The first index word that does not sort before the argument. Empty if there is none.
using WordSeeker = absl::FunctionRef<absl::StatusOr<std::string>(const std::string&)>;

// Whether an item within the search's scope has this index word, or one that starts so.
using WordTest = absl::FunctionRef<absl::StatusOr<bool>(const std::string&, bool as_prefix)>;

struct TextPlan {
  // For each of these, an item needs a word that starts with one of its prefixes.
  std::vector<std::vector<std::string>> needs;
  std::vector<SearchPage::Correction> corrections;
};

// A word that starts no index word is split where letters meet digits. If it has only letters, it
// stands for the words, and their starts of four letters or more, that are the fewest typos away.
// A typo is a letter that is added, dropped, changed or swapped with the next.
absl::StatusOr<TextPlan> PlanText(std::string_view text, WordSeeker seek, WordTest in_scope);

}  // namespace pegbar::storage::search

#endif  // PEGBAR_STORAGE_SEARCH_TEXT_MATCH_H_
