#ifndef PEGBAR_SERVER_TOOLS_ROUNDED_H_
#define PEGBAR_SERVER_TOOLS_ROUNDED_H_

#include <string>

#include "absl/strings/str_format.h"

namespace pegbar::tools {

// To so many significant digits, for a message.
inline std::string Rounded(double value, int digits = 4) {
  // NOLINTNEXTLINE(modernize-use-std-format): GCC 12 lacks it.
  return absl::StrFormat("%.*g", digits, value);
}

}  // namespace pegbar::tools

#endif  // PEGBAR_SERVER_TOOLS_ROUNDED_H_
