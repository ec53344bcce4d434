#include "storage/search/characters.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace pegbar::storage::search {
namespace {

using Kind = Character::Kind;
using CodeRange = std::pair<char32_t, char32_t>;

// Thai and Lao, Tibetan and Myanmar, Khmer, iteration marks, kana and Bopomofo, and Han.
constexpr CodeRange kUnspacedScripts[] = {{0x0e00, 0x109f}, {0x1780, 0x17ff},  {0x3005, 0x3007},
                                          {0x3040, 0x312f}, {0x31f0, 0x31ff},  {0x3400, 0x9fff},
                                          {0xf900, 0xfaff}, {0x20000, 0x3ffff}};

// Accents of Latin, Greek and Cyrillic, the optional vowels of Hebrew and Arabic, marks on symbols,
// and skin tones. The marks of other scripts are part of their spelling.
constexpr CodeRange kAccents[] = {{0x0300, 0x036f}, {0x0483, 0x0489}, {0x0591, 0x05bd},
                                  {0x05bf, 0x05bf}, {0x05c1, 0x05c2}, {0x0640, 0x0640},
                                  {0x064b, 0x065f}, {0x0670, 0x0670}, {0x1ab0, 0x1aff},
                                  {0x1dc0, 0x1dff}, {0x20d0, 0x20ff}, {0x1f3fb, 0x1f3ff}};

// Letters that Unicode does not take apart, as they are typed on a keyboard without them.
constexpr std::pair<char32_t, std::u32string_view> kPlainSpellings[] = {
    {U'ı', U"i"}, {U'ø', U"o"}, {U'ł', U"l"},  {U'đ', U"d"},  {U'ð', U"d"},
    {U'ħ', U"h"}, {U'ŧ', U"t"}, {U'æ', U"ae"}, {U'œ', U"oe"}, {U'þ', U"th"}};

bool IsIn(std::span<const CodeRange> ranges, char32_t code) {
  return std::ranges::any_of(ranges, [code](const CodeRange& range) {
    return code >= range.first && code <= range.second;
  });
}

utf8proc_category_t CategoryOf(char32_t code) {
  return utf8proc_category(static_cast<utf8proc_int32_t>(code));
}

std::u32string Decompose(char32_t code, int more_options) {
  // The longest decomposition has 18.
  std::array<utf8proc_int32_t, 32> codes{};
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT |
                                                      UTF8PROC_IGNORE | more_options);
  int boundary = 0;
  const utf8proc_ssize_t size = utf8proc_decompose_char(
      static_cast<utf8proc_int32_t>(code), codes.data(), std::ssize(codes), options, &boundary);
  std::u32string parts(codes.begin(),
                       codes.begin() + std::clamp<utf8proc_ssize_t>(size, 0, std::ssize(codes)));
  std::erase_if(parts, [](char32_t part) { return IsIn(kAccents, part); });
  return parts;
}

void AppendFolded(char32_t code, std::vector<Character>& text) {
  const utf8proc_category_t category = CategoryOf(code);
  bool upper = category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LT;
  const auto append = [&](char32_t folded) {
    text.push_back(
        {folded, KindOf(folded), std::exchange(upper, false), category == UTF8PROC_CATEGORY_LL});
  };
  if (code < 0x80) return append(upper ? code + ('a' - 'A') : code);
  for (const char32_t folded : Decompose(code, UTF8PROC_CASEFOLD)) {
    const auto* plain = std::ranges::find_if(
        kPlainSpellings, [folded](const auto& spelling) { return spelling.first == folded; });
    if (plain == std::end(kPlainSpellings)) {
      append(folded);
    } else {
      std::ranges::for_each(plain->second, append);
    }
  }
}

}  // namespace

Kind KindOf(char32_t code) {
  const utf8proc_category_t category = CategoryOf(code);
  if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ME) {
    return code >= 0x80 && IsIn(kUnspacedScripts, code) ? Kind::kUnspaced : Kind::kLetter;
  }
  if (category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_NO) return Kind::kDigit;
  if (category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_SK) {
    return Kind::kPunctuation;
  }
  if (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CS) return Kind::kSpace;
  // This includes characters newer than utf8proc's tables, most of which are emoji.
  return Kind::kSymbol;
}

std::vector<Character> Fold(std::string_view text) {
  std::vector<Character> folded;
  folded.reserve(text.size());
  for (const char32_t code : Decode(text)) {
    if (code < 0x80) {
      AppendFolded(code, folded);
      continue;
    }
    for (const char32_t part : Decompose(code, 0)) AppendFolded(part, folded);
  }
  return folded;
}

std::u32string Decode(std::string_view text) {
  std::u32string codes;
  codes.reserve(text.size());
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t size = utf8proc_iterate(
        reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
    codes += size > 0 ? static_cast<char32_t>(code) : U' ';
    text.remove_prefix(size > 0 ? size : 1);
  }
  return codes;
}

std::string Encode(std::u32string_view codes) {
  std::string text;
  for (const char32_t code : codes) {
    std::array<utf8proc_uint8_t, 4> bytes{};
    const utf8proc_ssize_t size =
        utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes.data());
    text.append(reinterpret_cast<const char*>(bytes.data()), size);
  }
  return text;
}

}  // namespace pegbar::storage::search
