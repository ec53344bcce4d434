#include "clients/cpp/src/connection.h"

#include <google/protobuf/descriptor.pb.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "clients/cpp/src/status.h"
#include "pegbar/client/errors.h"
#include "pegbar/client/requests.h"

namespace pegbar::client {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::Message;

constexpr char kDefaultAddress[] = "127.0.0.1:7340";
constexpr char kMainLibrary[] = "main";
constexpr absl::Duration kFirstPause = absl::Milliseconds(20);
constexpr absl::Duration kLongestPause = absl::Seconds(1);

std::string Environment(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

// Found as the Python client finds it, so that one person is one author in both.
std::string LoginName() {
  for (const char* variable : {"LOGNAME", "USER", "LNAME", "USERNAME"}) {
    if (std::string name = Environment(variable, ""); !name.empty()) return name;
  }
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16'384> strings{};
  getpwuid_r(getuid(), &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? found->pw_name : "anonymous";  // A container's user may have no name.
}

// Whether a write may have been applied unacknowledged, after one more attempt at it.
bool InDoubt(const Transport::Attempt& attempt, bool before) {
  if (!attempt.sent) return before;
  switch (attempt.status.code()) {
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kDeadlineExceeded:
    case absl::StatusCode::kCancelled:
    case absl::StatusCode::kInternal:
    case absl::StatusCode::kUnknown:
      return true;
    // These can come before the server has looked the request id up.
    case absl::StatusCode::kResourceExhausted:
    case absl::StatusCode::kUnauthenticated:
    case absl::StatusCode::kPermissionDenied:
    case absl::StatusCode::kDataLoss:
      return before;
    default:
      return false;
  }
}

}  // namespace

Connection::Connection(ClientOptions options) : options_(std::move(options)) {
  if (options_.address.empty()) options_.address = Environment("PEGBAR_SERVER", kDefaultAddress);
  if (options_.author.empty()) options_.author = Environment("PEGBAR_USER", "");
  if (options_.author.empty()) options_.author = LoginName();
  if (options_.token.empty()) options_.token = Environment("PEGBAR_TOKEN", "");
  if (options_.ca_file.empty()) options_.ca_file = Environment("PEGBAR_CA_FILE", "");
  if (options_.library.empty()) options_.library = Environment("PEGBAR_LIBRARY", kMainLibrary);
  absl::StripAsciiWhitespace(&options_.token);
  transport_ = Transport::Create(options_);
}

Connection Connection::In(std::string library) const {
  Connection other = *this;
  other.options_.library = library.empty() ? kMainLibrary : std::move(library);
  return other;
}

v1::ReadOptions Connection::Reading(v1::ReadOptions read) const {
  if (read.library().empty()) read.set_library(options_.library);
  return read;
}

absl::Status Connection::Call(const Message& request, Message& reply) const {
  const Descriptor& type = *request.GetDescriptor();
  const auto attempt = [&](absl::Time deadline) {
    return transport_->Call(request, reply, deadline).status;
  };
  if (MethodOf(type).options().idempotency_level() !=
      google::protobuf::MethodOptions::IDEMPOTENCY_UNKNOWN) {
    return Retry(attempt);
  }
  const auto* id = type.FindFieldByName("request_id");
  if (id == nullptr) return attempt(absl::Now() + options_.timeout);
  return CallToWrite(request, request.GetReflection()->GetString(request, id), reply);
}

absl::Status Connection::CallToWrite(const Message& request, const std::string& request_id,
                                     Message& reply) const {
  bool in_doubt = false;
  const absl::Status status = Retry([&](absl::Time deadline) {
    const Transport::Attempt attempt = transport_->Call(request, reply, deadline);
    in_doubt = InDoubt(attempt, in_doubt);
    return attempt.status;
  });
  return in_doubt ? WithDoubt(status, request_id) : status;
}

std::unique_ptr<Stream> Connection::Open(const Descriptor& request,
                                         const Message& reply_prototype) const {
  return transport_->Open(request, reply_prototype);
}

absl::Status Connection::Retry(absl::FunctionRef<absl::Status(absl::Time)> attempt) const {
  const absl::Time deadline = absl::Now() + options_.timeout;
  Outage outage;
  while (true) {
    absl::Status status = attempt(deadline);
    const std::optional<absl::Time> next = NextAttempt(status, outage);
    if (!next || *next >= deadline) return status;
    absl::SleepFor(*next - absl::Now());
  }
}

std::optional<absl::Time> Connection::NextAttempt(const absl::Status& outcome,
                                                  Outage& outage) const {
  if (outcome.ok() || !transport_->reached()) return std::nullopt;
  if (!absl::IsUnavailable(outcome) && ReasonOf(outcome) != v1::ERROR_REASON_BUSY) {
    return std::nullopt;
  }
  const absl::Time now = absl::Now();
  if (!outage.start) outage.start = now;
  const absl::Time end = *outage.start + options_.retry_for;
  if (now >= end) return std::nullopt;
  outage.pause = std::clamp(2 * outage.pause, kFirstPause, kLongestPause);
  // So that a restarted server's clients do not all come back at once.
  std::random_device random;
  return std::min(end, now + outage.pause * std::uniform_real_distribution(0.5, 1.0)(random));
}

std::string RequestId(const std::string& chosen) {
  return chosen.empty() ? NewRequestId() : chosen;
}

std::string NewRequestId() {
  std::random_device random;
  std::string id;
  for (int word = 0; word < 4; ++word) absl::StrAppend(&id, absl::Hex(random(), absl::kZeroPad8));
  return id;
}

}  // namespace pegbar::client
