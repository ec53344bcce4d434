#include "server/rpc/call.h"

#include <google/protobuf/unknown_field_set.h>
#include <spdlog/spdlog.h>

#include "server/model/error.h"
#include "server/model/text.h"

namespace pegbar::rpc {
namespace {

// Escaped in one trailer and repeated in another, a message must stay within gRPC's 8 KiB.
constexpr size_t kLongestMessage = 1'500;

// A google.rpc.Status holding one google.rpc.ErrorInfo. Debian has no library of those messages.
std::string ErrorDetails(int code, const std::string& message, const std::string& reason) {
  google::protobuf::UnknownFieldSet info;
  info.AddLengthDelimited(1, reason);
  info.AddLengthDelimited(2, "pegbar");
  google::protobuf::UnknownFieldSet any;
  any.AddLengthDelimited(1, "type.googleapis.com/google.rpc.ErrorInfo");
  info.SerializeToString(any.AddLengthDelimited(2));
  google::protobuf::UnknownFieldSet status;
  status.AddVarint(1, code);
  status.AddLengthDelimited(2, message);
  any.SerializeToString(status.AddLengthDelimited(3));
  std::string bytes;
  status.SerializeToString(&bytes);
  return bytes;
}

}  // namespace

std::string AuthorOf(const grpc::ServerContextBase& context) {
  for (const char* key : {"pegbar-author-bin", "pegbar-author"}) {
    const auto found = context.client_metadata().find(key);
    if (found != context.client_metadata().end() && !found->second.empty()) {
      return {found->second.begin(), found->second.end()};
    }
  }
  return "anonymous";
}

std::string ResultName(const absl::Status& status) {
  if (status.ok()) return "OK";
  return v1::ErrorReason_Name(model::ReasonOf(status)).substr(sizeof("ERROR_REASON_") - 1);
}

grpc::Status Conclude(grpc::ServerContextBase& context, const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  const v1::ErrorReason reason = model::ReasonOf(status);
  const std::string name = ResultName(status);
  const std::string message(model::CutUtf8(std::string(status.message()), kLongestMessage));
  if (reason == v1::ERROR_REASON_DAMAGED || reason == v1::ERROR_REASON_INTERNAL) {
    spdlog::error("{}: {}", name, message);
  }
  const int code = model::MakeError(reason, "").raw_code();
  context.AddTrailingMetadata("pegbar-reason", name);
  return {static_cast<grpc::StatusCode>(code), message, ErrorDetails(code, message, name)};
}

}  // namespace pegbar::rpc
