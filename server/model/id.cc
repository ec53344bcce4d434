#include "server/model/id.h"

#include <openssl/rand.h>

#include <array>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"

namespace pegbar::model {

Id NewId() {
  std::array<unsigned char, kIdSize / 2> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) std::abort();
  return absl::BytesToHexString({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

std::optional<Id> ParseId(std::string_view text) {
  const bool dashed = text.size() == kIdSize + 4;
  if (!dashed && text.size() != kIdSize) return std::nullopt;
  Id id;
  for (const char c : text) {
    if (dashed && c == '-') continue;
    if (!absl::ascii_isxdigit(c)) return std::nullopt;
    id += absl::ascii_tolower(c);
  }
  if (id.size() != kIdSize) return std::nullopt;
  return id;
}

}  // namespace pegbar::model
