#include "clients/cpp/src/status.h"

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "pegbar/client/errors.h"

namespace pegbar::client {
namespace {

constexpr char kReasonPayload[] = "pegbar-reason";
constexpr char kDoubtPayload[] = "pegbar-request-in-doubt";

}  // namespace

absl::Status WithReason(absl::Status status, const std::string& reason) {
  status.SetPayload(kReasonPayload, absl::Cord(reason));
  return status;
}

absl::Status InvalidValue(const std::string& message) {
  return WithReason(absl::InvalidArgumentError(message), "INVALID_VALUE");
}

absl::Status InvalidFile(const std::string& message) {
  return WithReason(absl::InvalidArgumentError(message), "INVALID_FILE");
}

absl::Status NotFound(const std::string& message) {
  return WithReason(absl::NotFoundError(message), "NOT_FOUND");
}

absl::Status WithDoubt(const absl::Status& status, const std::string& request_id) {
  absl::Status doubted(
      status.code(), absl::StrCat(absl::StripSuffix(status.message(), "."),
                                  ". It is not known whether the change was made. To have it made "
                                  "exactly once, repeat it with the request id \"",
                                  request_id, "\"."));
  if (const auto reason = status.GetPayload(kReasonPayload)) {
    doubted.SetPayload(kReasonPayload, *reason);
  }
  doubted.SetPayload(kDoubtPayload, absl::Cord(request_id));
  return doubted;
}

std::optional<std::string> RequestInDoubt(const absl::Status& status) {
  const auto payload = status.GetPayload(kDoubtPayload);
  if (!payload) return std::nullopt;
  return std::string(*payload);
}

v1::ErrorReason ReasonOf(const absl::Status& status) {
  const auto payload = status.GetPayload(kReasonPayload);
  v1::ErrorReason reason = v1::ERROR_REASON_UNSPECIFIED;
  if (payload) v1::ErrorReason_Parse("ERROR_REASON_" + std::string(*payload), &reason);
  return reason;
}

}  // namespace pegbar::client
