#ifndef PEGBAR_STORAGE_SEARCH_WORDS_H_
#define PEGBAR_STORAGE_SEARCH_WORDS_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

// Turns any bytes into words. A word is UTF-8 without letter case, accents or compatibility forms,
// and its only ASCII is a to z and 0 to 9, so no query language can see anything else in it.
namespace pegbar::storage::search {

// Sorted, each once. "heroWalk02" gives herowalk02, walk02, 02 and 2, so that a query can start at
// any of its parts. In a script without spaces, it can start at any character.
std::vector<std::string> IndexWords(std::span<const std::string> texts);

struct QueryWord {
  // Each must start an index word. Only a long run of a script without spaces has several.
  std::vector<std::string> prefixes;
  // If it mixes letters and digits, their runs.
  std::vector<std::string> parts;
};

// These do not depend on the text's letter case. Punctuation counts only if there is nothing else.
std::vector<QueryWord> QueryWords(std::string_view text);

// How many typos a word of a query may have.
int TyposAllowed(std::string_view word);

// Sorts bytewise as names should: in any letter case, without accents, and numbers by their value.
std::string SortKey(std::string_view name);

}  // namespace pegbar::storage::search

#endif  // PEGBAR_STORAGE_SEARCH_WORDS_H_
