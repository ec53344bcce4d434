#include "storage/search/words.h"

#include <algorithm>

#include "storage/search/characters.h"

namespace pegbar::storage::search {
namespace {

using Kind = Character::Kind;
using Run = std::span<const Character>;

// Index words and queries alike are cut to these many characters.
constexpr size_t kLongestWord = 48;
constexpr size_t kLongestUnspacedWord = 6;

bool IsSpelt(Kind kind) { return kind == Kind::kLetter || kind == Kind::kDigit; }

bool Joins(Kind before, Kind after) {
  return (IsSpelt(before) && IsSpelt(after)) || (before == after && before != Kind::kSymbol);
}

// The words as they are written. Punctuation is one only where it stands between spaces.
std::vector<Run> RunsOf(Run text) {
  std::vector<Run> runs;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end) {
    const Kind kind = text[begin].kind;
    end = begin + 1;
    while (end < text.size() && Joins(kind, text[end].kind)) ++end;
    const bool alone = (begin == 0 || text[begin - 1].kind == Kind::kSpace) &&
                       (end == text.size() || text[end].kind == Kind::kSpace);
    if (kind == Kind::kSpace || (kind == Kind::kPunctuation && !alone)) continue;
    runs.push_back(text.subspan(begin, end - begin));
  }
  return runs;
}

std::string WordOf(Run run) {
  const size_t longest = run[0].kind == Kind::kUnspaced ? kLongestUnspacedWord : kLongestWord;
  std::u32string word;
  for (const Character& character : run.first(std::min(run.size(), longest))) {
    // ASCII punctuation takes its full-width form, which folding leaves in no text.
    const bool reserved = character.kind == Kind::kPunctuation && character.code < 0x80;
    word += reserved ? character.code + 0xfee0 : character.code;
  }
  return Encode(word);
}

bool StartsPart(Run run, size_t i) {
  if (i == 0 || run[i].kind == Kind::kUnspaced || StartsHangulSyllable(run[i].code)) return true;
  if (run[i].kind != run[i - 1].kind) return true;
  if (run[i].kind == Kind::kDigit) {
    size_t first = i;
    while (run[i].code != '0' && first > 0 && run[first - 1].code == '0') --first;
    return first < i && (first == 0 || run[first - 1].kind != Kind::kDigit);
  }
  // "heroWalk", and "IKWalk".
  return run[i].upper && (run[i - 1].lower || (i + 1 < run.size() && run[i + 1].lower));
}

QueryWord ToQueryWord(Run run) {
  QueryWord word{.prefixes = {WordOf(run)}};
  if (run[0].kind == Kind::kUnspaced) {
    constexpr size_t kStep = kLongestUnspacedWord / 2;
    for (size_t i = kStep; i + kStep < run.size(); i += kStep) {
      word.prefixes.push_back(WordOf(run.subspan(i)));
    }
  }
  run = run.first(std::min(run.size(), kLongestWord));
  for (size_t begin = 0, end = 1; end <= run.size(); ++end) {
    if (end < run.size() && run[end].kind == run[begin].kind) continue;
    if (end - begin < run.size()) word.parts.push_back(WordOf(run.subspan(begin, end - begin)));
    begin = end;
  }
  return word;
}

}  // namespace

std::vector<std::string> IndexWords(std::span<const std::string> texts) {
  std::vector<std::string> words;
  for (const std::string& text : texts) {
    const std::vector<Character> characters = Fold(text);
    for (const Run run : RunsOf(characters)) {
      for (size_t i = 0; i < run.size(); ++i) {
        if (StartsPart(run, i)) words.push_back(WordOf(run.subspan(i)));
      }
    }
  }
  std::ranges::sort(words);
  words.erase(std::ranges::unique(words).begin(), words.end());
  return words;
}

std::vector<QueryWord> QueryWords(std::string_view text) {
  const std::vector<Character> characters = Fold(text);
  std::vector<Run> runs = RunsOf(characters);
  const auto is_punctuation = [](Run run) { return run[0].kind == Kind::kPunctuation; };
  if (!std::ranges::all_of(runs, is_punctuation)) std::erase_if(runs, is_punctuation);
  std::vector<QueryWord> words;
  words.reserve(runs.size());
  for (const Run run : runs) words.push_back(ToQueryWord(run));
  return words;
}

int TyposAllowed(std::string_view word) {
  const std::u32string codes = Decode(word);
  const auto is_letter = [](char32_t code) { return KindOf(code) == Kind::kLetter; };
  if (codes.size() < 4 || !std::ranges::all_of(codes, is_letter)) return 0;
  return codes.size() < 8 ? 1 : 2;
}

std::string SortKey(std::string_view name) {
  std::u32string text;
  for (const Character& character : Fold(name)) text += character.code;
  text.erase(0, text.find_first_not_of(' '));
  text.erase(text.find_last_not_of(' ') + 1);
  std::u32string key;
  for (size_t i = 0; i < text.size();) {
    const size_t end = std::min(text.find_first_not_of(U"0123456789", i), text.size());
    if (end == i) {
      key += text[i++];
      continue;
    }
    // A number sorts by its count of digits first.
    const size_t first = std::min(text.find_first_not_of('0', i), end);
    key += '0';
    key += static_cast<char32_t>(std::min<size_t>(end - first + 1, 0xd7ff));
    key.append(text, first, end - first);
    i = end;
  }
  return Encode(key);
}

}  // namespace pegbar::storage::search
