#ifndef PEGBAR_STORAGE_SEARCH_CHARACTERS_H_
#define PEGBAR_STORAGE_SEARCH_CHARACTERS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What search needs to know of Unicode.
namespace pegbar::storage::search {

struct Character {
  enum class Kind : uint8_t {
    kSpace,
    kPunctuation,
    kSymbol,  // Such as an emoji.
    kDigit,
    kLetter,
    kUnspaced,  // A letter of a script that puts no spaces between words.
  };

  char32_t code = 0;
  Kind kind = Kind::kSpace;
  // How it was written.
  bool upper = false;
  bool lower = false;
};

// Decomposed, and without letter case, accents and invisible characters.
std::vector<Character> Fold(std::string_view text);

Character::Kind KindOf(char32_t code);

inline bool StartsHangulSyllable(char32_t code) { return code >= 0x1100 && code <= 0x115f; }

// A byte that is not UTF-8 becomes a space.
std::u32string Decode(std::string_view text);
std::string Encode(std::u32string_view codes);

}  // namespace pegbar::storage::search

#endif  // PEGBAR_STORAGE_SEARCH_CHARACTERS_H_
