#ifndef PEGBAR_SERVER_FORMATS_ENCODING_H_
#define PEGBAR_SERVER_FORMATS_ENCODING_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace pegbar::formats {

enum class Encoding : uint8_t { kUtf8, kUtf16Little, kUtf16Big, kWindows1252 };

// For text that starts with ASCII or a byte order mark. Windows-1252 is the last resort.
Encoding GuessEncoding(std::string_view bytes);

// The text as UTF-8 without a byte order mark, viewing `bytes` or `storage`. What is broken in
// UTF-16 becomes U+FFFD.
std::string_view ToUtf8(std::string_view bytes, Encoding encoding, std::string& storage);

// The line, from 1, that holds the byte at `offset`. Lines end with LF, CR or both.
size_t LineAt(std::string_view text, size_t offset);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_ENCODING_H_
