#ifndef PEGBAR_SERVER_LIBRARY_KEY_SPACES_H_
#define PEGBAR_SERVER_LIBRARY_KEY_SPACES_H_

#include <string_view>

// The first byte of a key in the store. History has "u".

namespace pegbar::library {

inline constexpr std::string_view kBlockSpace = "b";
// A user count is in decimal digits, and absent if it is 0.
inline constexpr std::string_view kCountSpace = "c";
inline constexpr std::string_view kIndexSpace = "i";

// A scope of the log is a data-block's id, or this and a library's name.
inline constexpr std::string_view kLibraryScopes = "@";

// Keys of leased values, and prefixes of them.
inline constexpr std::string_view kHistoryIdLease = "history";
inline constexpr std::string_view kRetainedLease = "retained";
inline constexpr std::string_view kLockLeases = "lock/";
inline constexpr std::string_view kPieceLeases = "piece/";
inline constexpr std::string_view kRollCallLease = "roll";
inline constexpr std::string_view kServerLeases = "server/";
inline constexpr std::string_view kTokenLeases = "token/";

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_KEY_SPACES_H_
