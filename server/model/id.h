#ifndef PEGBAR_SERVER_MODEL_ID_H_
#define PEGBAR_SERVER_MODEL_ID_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace pegbar::model {

// 128 bits as 32 lower-case hexadecimal digits.
using Id = std::string;
inline constexpr size_t kIdSize = 32;

// Counts commits from 1. Revision 0 is the empty library.
using Revision = int64_t;

Id NewId();

// Takes either letter case, and the dashes of a UUID.
std::optional<Id> ParseId(std::string_view text);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_ID_H_
