#ifndef PEGBAR_SERVER_FORMATS_INVALID_FILE_H_
#define PEGBAR_SERVER_FORMATS_INVALID_FILE_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "server/model/error.h"

namespace pegbar::formats {

template <typename... Parts>
absl::Status InvalidFile(const Parts&... parts) {
  return model::Error(v1::ERROR_REASON_INVALID_FILE, parts...);
}

// Such as "1 row" or "3 rows".
inline std::string Counted(size_t count, std::string_view noun) {
  return model::Text(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_INVALID_FILE_H_
