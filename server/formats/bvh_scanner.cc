#include "server/formats/bvh_scanner.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>

#include "absl/strings/match.h"

namespace pegbar::formats {
namespace {

bool IsLineEnd(char c) { return c == '\n' || c == '\r'; }
bool IsBlank(char c) { return c == ' ' || c == '\t' || c == '\v' || c == '\f'; }
bool IsSpace(char c) { return IsBlank(c) || IsLineEnd(c); }
bool IsPunctuation(char c) { return c == '{' || c == '}' || c == ':'; }

// The slow way, for what from_chars does not take: a plus sign, a decimal comma, an underflow.
std::optional<double> ParseUnusualNumber(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  std::array<char, 128> copy{};
  if (word.empty() || word.size() > copy.size()) return std::nullopt;
  const char* end = std::ranges::replace_copy(word, copy.data(), ',', '.').out;
  double number = 0;
  const auto [stop, error] = std::from_chars(copy.data(), end, number);
  if (stop != end) return std::nullopt;
  if (error == std::errc()) return number;
  const bool tiny = word.find('-', 1) != std::string_view::npos;
  return tiny ? 0 : std::numeric_limits<double>::max();
}

}  // namespace

bool IsKeyword(std::string_view word, std::string_view keyword) {
  return absl::EqualsIgnoreCase(model::Piece(word), model::Piece(keyword));
}

bool BvhScanner::SkipSpace() {
  while (offset_ < text_.size() && IsSpace(text_[offset_])) ++offset_;
  return offset_ < text_.size();
}

bool BvhScanner::SkipSpaceInLine() {
  while (offset_ < text_.size() && IsBlank(text_[offset_])) ++offset_;
  return offset_ < text_.size() && !IsLineEnd(text_[offset_]);
}

std::string_view BvhScanner::Word() {
  if (!SkipSpace()) return {};
  const size_t start = offset_++;
  if (!IsPunctuation(text_[start])) {
    while (offset_ < text_.size() && !IsSpace(text_[offset_]) && !IsPunctuation(text_[offset_])) {
      ++offset_;
    }
  }
  return text_.substr(start, offset_ - start);
}

bool BvhScanner::Take(std::string_view keyword) {
  if (!IsKeyword(Peek(), keyword)) return false;
  Word();
  return true;
}

absl::Status BvhScanner::Expect(std::string_view keyword) {
  return Take(keyword) ? absl::OkStatus() : Unexpected(model::Quoted(keyword));
}

// A name may hold braces too, as in "arm{2}".
bool BvhScanner::OpensBlock(size_t brace) const {
  BvhScanner rest(text_.substr(brace + 1));
  return !rest.SkipSpaceInLine() || rest.Take("OFFSET") || rest.Take("CHANNELS");
}

std::string_view BvhScanner::Name() {
  SkipSpaceInLine();
  const size_t start = offset_;
  size_t end = start;
  while (SkipSpaceInLine() && !(text_[offset_] == '{' && OpensBlock(offset_))) end = ++offset_;
  return text_.substr(start, end - start);
}

bool BvhScanner::TakeNumber(double& number) {
  const char* const start = text_.data() + offset_;
  const char* const end = text_.data() + text_.size();
  auto [stop, error] = std::from_chars(start, end, number);
  if (error != std::errc() || (stop != end && !IsSpace(*stop))) [[unlikely]] {
    const std::string_view word = Peek();
    const std::optional<double> unusual = ParseUnusualNumber(word);
    if (!unusual) return false;
    number = *unusual;
    stop = word.data() + word.size();
  }
  if (!std::isfinite(number) || std::abs(number) > std::numeric_limits<float>::max()) return false;
  offset_ = stop - text_.data();
  return true;
}

absl::Status BvhScanner::NumberError() const {
  const std::string_view word = Peek();
  const std::optional<double> number = ParseUnusualNumber(word);
  if (number && std::isfinite(*number)) return Error(model::Quoted(word), " is too large.");
  // Old Windows programs print 1.#QNAN and 1.#INF.
  if (number || word.find(".#") != std::string_view::npos) {
    return Error(model::Quoted(word), " is not a finite number.");
  }
  return Unexpected("a number");
}

absl::StatusOr<double> BvhScanner::Number() {
  SkipSpace();
  double number = 0;
  if (!TakeNumber(number)) return NumberError();
  return number;
}

absl::Status BvhScanner::Unexpected(std::string_view wanted) const {
  BvhScanner rest = *this;
  const std::string_view word = rest.Word();
  if (word.empty()) return Error("the file is cut short; expected ", wanted, ".");
  return rest.Error("expected ", wanted, " but found ", model::Quoted(word),
                    rest.remaining() == 0 ? ", where the file is cut short." : ".");
}

}  // namespace pegbar::formats
