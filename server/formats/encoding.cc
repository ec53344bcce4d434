#include "server/formats/encoding.h"

#include <algorithm>
#include <array>

#include "server/model/text.h"

namespace pegbar::formats {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr char32_t kReplacement = 0xfffd;

// Bytes 0x80 to 0x9f. All others are their own code points.
constexpr std::array<char16_t, 32> kWindows1252 = {
    0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
    0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd, 0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
    0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178};

std::string_view WithoutMark(std::string_view text) {
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

void Append(char32_t point, std::string& text) {
  if (point < 0x80) {
    text += static_cast<char>(point);
    return;
  }
  constexpr std::array<char32_t, 4> kLeads = {0, 0xc0, 0xe0, 0xf0};
  const int tail = 1 + static_cast<int>(point >= 0x800) + static_cast<int>(point >= 0x10000);
  text += static_cast<char>(kLeads[tail] | point >> (6 * tail));
  for (int i = tail - 1; i >= 0; --i) text += static_cast<char>(0x80 | (point >> (6 * i) & 0x3f));
}

std::string FromUtf16(std::string_view bytes, bool little) {
  const auto unit = [&](size_t i) -> char32_t {
    const auto first = static_cast<unsigned char>(bytes[2 * i]);
    const auto second = static_cast<unsigned char>(bytes[2 * i + 1]);
    return little ? second << 8 | first : first << 8 | second;
  };
  const size_t count = bytes.size() / 2;
  std::string text;
  text.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    char32_t point = unit(i);
    if ((point & 0xfc00) == 0xd800 && i + 1 < count && (unit(i + 1) & 0xfc00) == 0xdc00) {
      point = 0x10000 + ((point & 0x3ff) << 10 | (unit(++i) & 0x3ff));
    } else if ((point & 0xf800) == 0xd800) {
      point = kReplacement;
    }
    Append(point, text);
  }
  if (bytes.size() % 2 != 0) Append(kReplacement, text);
  return text;
}

std::string FromWindows1252(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    Append(byte >= 0x80 && byte < 0xa0 ? kWindows1252[byte - 0x80] : byte, text);
  }
  return text;
}

}  // namespace

Encoding GuessEncoding(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe")) return Encoding::kUtf16Little;
  if (bytes.starts_with("\xfe\xff")) return Encoding::kUtf16Big;
  if (bytes.size() >= 2 && (bytes[0] == 0) != (bytes[1] == 0)) {
    return bytes[0] == 0 ? Encoding::kUtf16Big : Encoding::kUtf16Little;
  }
  return model::IsUtf8(bytes) ? Encoding::kUtf8 : Encoding::kWindows1252;
}

std::string_view ToUtf8(std::string_view bytes, Encoding encoding, std::string& storage) {
  if (encoding == Encoding::kUtf8) return WithoutMark(bytes);
  storage = encoding == Encoding::kWindows1252
                ? FromWindows1252(WithoutMark(bytes))
                : FromUtf16(bytes, encoding == Encoding::kUtf16Little);
  return WithoutMark(storage);
}

size_t LineAt(std::string_view text, size_t offset) {
  size_t line = 1;
  for (size_t i = 0; i < std::min(offset, text.size()); ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && !text.substr(i + 1).starts_with('\n'))) ++line;
  }
  return line;
}

}  // namespace pegbar::formats
