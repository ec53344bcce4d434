#ifndef PEGBAR_SERVER_LIBRARY_KEY_SPACES_H_
#define PEGBAR_SERVER_LIBRARY_KEY_SPACES_H_

#include <string_view>

// The first byte of a key in the store. History has "u".

namespace pegbar::library {

inline constexpr std::string_view kBlockSpace = "b";
// A user count is in decimal digits, and absent if it is 0.
inline constexpr std::string_view kCountSpace = "c";
inline constexpr std::string_view kIndexSpace = "i";
// A whole key. A store with commits but without it is from before counts and search.
inline constexpr std::string_view kIndexedKey = "x";

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_KEY_SPACES_H_
