#ifndef PEGBAR_SERVER_MODEL_ERROR_H_
#define PEGBAR_SERVER_MODEL_ERROR_H_

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "pegbar/v1/errors.pb.h"

#define RETURN_IF_ERROR(expression)                                        \
  do {                                                                     \
    if (absl::Status failure_ = (expression); !failure_.ok()) [[unlikely]] \
      return failure_;                                                     \
  } while (false)

#define PEGBAR_JOIN_INNER(a, b) a##b
#define PEGBAR_JOIN(a, b) PEGBAR_JOIN_INNER(a, b)
#define PEGBAR_ASSIGN_OR_RETURN(result, target, expression) \
  auto result = (expression);                               \
  if (!result.ok()) [[unlikely]]                            \
    return std::move(result).status();                      \
  target = *std::move(result)
#define ASSIGN_OR_RETURN(target, expression) \
  PEGBAR_ASSIGN_OR_RETURN(PEGBAR_JOIN(result_, __LINE__), target, expression)

namespace pegbar::model {

// Abseil has a string_view of its own here; these let StrCat take the standard one too.
inline absl::string_view Piece(std::string_view text) { return {text.data(), text.size()}; }
// With all the digits that tell it from its neighbours.
std::string Piece(double number);
template <typename T>
  requires(!std::is_convertible_v<const T&, std::string_view> && !std::is_same_v<T, double>)
const T& Piece(const T& value) {
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): used within one expression.
}

template <typename... Parts>
std::string Text(const Parts&... parts) {
  return absl::StrCat(Piece(parts)...);
}

// A status with the code that goes with `reason`.
absl::Status MakeError(v1::ErrorReason reason, std::string_view message);

// The message names the thing at fault and, where there is one, the remedy.
template <typename... Parts>
absl::Status Error(v1::ErrorReason reason, const Parts&... parts) {
  return MakeError(reason, Text(parts...));
}
template <typename... Parts>
absl::Status InvalidValue(const Parts&... parts) {
  return Error(v1::ERROR_REASON_INVALID_VALUE, parts...);
}
template <typename... Parts>
absl::Status NotFound(const Parts&... parts) {
  return Error(v1::ERROR_REASON_NOT_FOUND, parts...);
}
template <typename... Parts>
absl::Status LimitExceeded(const Parts&... parts) {
  return Error(v1::ERROR_REASON_LIMIT_EXCEEDED, parts...);
}

// The reason that an error was made with, or else the nearest to its code.
v1::ErrorReason ReasonOf(const absl::Status& status);

// The same error with "context: " in front.
absl::Status WithContext(const absl::Status& status, std::string_view context);

// A user's text in quotes for a message: on one line, valid UTF-8, and cut if long.
std::string Quoted(std::string_view text);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_ERROR_H_
