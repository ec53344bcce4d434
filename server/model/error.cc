#include "server/model/error.h"

#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/cord.h"
#include "server/model/text.h"

namespace pegbar::model {
namespace {

constexpr char kReasonPayload[] = "pegbar/reason";

absl::StatusCode CodeOf(v1::ErrorReason reason) {
  using enum absl::StatusCode;
  switch (reason) {
    case v1::ERROR_REASON_INVALID_VALUE:
    case v1::ERROR_REASON_INVALID_PATH:
    case v1::ERROR_REASON_INVALID_FILE:
    case v1::ERROR_REASON_AMBIGUOUS:
    case v1::ERROR_REASON_REQUEST_ID_REUSED:
      return kInvalidArgument;
    case v1::ERROR_REASON_NOT_FOUND:
      return kNotFound;
    case v1::ERROR_REASON_ALREADY_EXISTS:
      return kAlreadyExists;
    case v1::ERROR_REASON_LIMIT_EXCEEDED:
    case v1::ERROR_REASON_REVISION_UNAVAILABLE:
    case v1::ERROR_REASON_FELL_BEHIND:
      return kOutOfRange;
    case v1::ERROR_REASON_REPLY_TOO_LARGE:
    case v1::ERROR_REASON_BUSY:
    case v1::ERROR_REASON_DISK_FULL:
      return kResourceExhausted;
    case v1::ERROR_REASON_UNAUTHENTICATED:
      return kUnauthenticated;
    case v1::ERROR_REASON_PERMISSION_DENIED:
      return kPermissionDenied;
    case v1::ERROR_REASON_CONFLICT:
      return kAborted;
    case v1::ERROR_REASON_IN_USE:
    case v1::ERROR_REASON_PROTECTED:
    case v1::ERROR_REASON_LOCKED:
    case v1::ERROR_REASON_UNSOLVABLE:
    case v1::ERROR_REASON_READ_ONLY:
    case v1::ERROR_REASON_LIBRARY_ABSENT:
    case v1::ERROR_REASON_HISTORY_EMPTY:
    case v1::ERROR_REASON_UPLOAD_INCOMPLETE:
      return kFailedPrecondition;
    case v1::ERROR_REASON_UNAVAILABLE:
      return kUnavailable;
    case v1::ERROR_REASON_DAMAGED:
      return kDataLoss;
    case v1::ERROR_REASON_CANCELLED:
      return kCancelled;
    default:
      return kInternal;
  }
}

}  // namespace

std::string Piece(double number) {
  if (std::isnan(number)) return "NaN";
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

absl::Status MakeError(v1::ErrorReason reason, std::string_view message) {
  absl::Status status(CodeOf(reason), Piece(message));
  status.SetPayload(kReasonPayload, absl::Cord(v1::ErrorReason_Name(reason)));
  return status;
}

v1::ErrorReason ReasonOf(const absl::Status& status) {
  v1::ErrorReason reason = v1::ERROR_REASON_INTERNAL;
  const auto payload = status.GetPayload(kReasonPayload);
  if (payload && v1::ErrorReason_Parse(std::string(*payload), &reason)) return reason;
  if (absl::IsUnavailable(status)) return v1::ERROR_REASON_UNAVAILABLE;
  if (absl::IsResourceExhausted(status)) return v1::ERROR_REASON_DISK_FULL;
  if (absl::IsDataLoss(status)) return v1::ERROR_REASON_DAMAGED;
  return v1::ERROR_REASON_INTERNAL;
}

absl::Status WithContext(const absl::Status& status, std::string_view context) {
  if (status.ok()) return status;
  return Error(ReasonOf(status), context, ": ", status.message());
}

std::string Quoted(std::string_view text) {
  constexpr size_t kLongest = 120;
  const std::string_view shown = CutUtf8(text, kLongest);
  const bool utf8 = IsUtf8(shown);
  // Paths are full of double quotes.
  const char quote = shown.find('"') == std::string_view::npos ? '"' : '\'';
  std::string quoted(1, quote);
  for (const char c : shown) {
    const auto byte = static_cast<unsigned char>(c);
    if (IsControl(c) || (byte >= 0x80 && !utf8)) {
      absl::StrAppend(&quoted, "\\x", absl::Hex(byte, absl::kZeroPad2));
    } else {
      quoted += c;
    }
  }
  if (shown.size() < text.size()) quoted += "...";
  return quoted + quote;
}

}  // namespace pegbar::model
