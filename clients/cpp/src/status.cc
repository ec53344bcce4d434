#include "clients/cpp/src/status.h"

#include "absl/strings/cord.h"
#include "pegbar/client/errors.h"

namespace pegbar::client {
namespace {

constexpr char kReasonPayload[] = "pegbar-reason";

}  // namespace

absl::Status WithReason(absl::Status status, const std::string& reason) {
  status.SetPayload(kReasonPayload, absl::Cord(reason));
  return status;
}

v1::ErrorReason ReasonOf(const absl::Status& status) {
  const auto payload = status.GetPayload(kReasonPayload);
  v1::ErrorReason reason = v1::ERROR_REASON_UNSPECIFIED;
  if (payload) v1::ErrorReason_Parse("ERROR_REASON_" + std::string(*payload), &reason);
  return reason;
}

}  // namespace pegbar::client
