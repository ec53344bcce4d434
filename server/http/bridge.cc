#include "server/http/bridge.h"

#include <google/protobuf/descriptor.h>
#include <grpcpp/generic/generic_stub.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "server/http/web_wire.h"
#include "server/model/error.h"
#include "server/rpc/server.h"

namespace pegbar::http {
namespace {

using Clock = std::chrono::system_clock;

constexpr char kContentType[] = "application/grpc-web+proto";
constexpr const char* kForwardedHeaders[] = {"authorization", "pegbar-author", "pegbar-author-bin"};
// How soon a caller who has hung up is noticed.
constexpr std::chrono::milliseconds kLookout(100);

struct Call {
  std::string path;
  grpc::ClientContext context;
  grpc::Slice message;
};

absl::Status CheckMethod(const std::string& path) {
  std::string name = path.substr(1);
  std::ranges::replace(name, '/', '.');
  const auto* method = google::protobuf::DescriptorPool::generated_pool()->FindMethodByName(name);
  if (!method || path != model::Text("/", method->service()->full_name(), "/", method->name()))
    return absl::UnimplementedError(model::Text("there is no method ", model::Quoted(path)));
  if (!method->client_streaming()) return absl::OkStatus();
  return absl::UnimplementedError(
      model::Text(path, " is a two-way stream, which gRPC-Web cannot carry; use calls and Watch"));
}

absl::Status Prepare(const httplib::Request& request, std::string_view body, Call& call) {
  RETURN_IF_ERROR(CheckMethod(request.path));
  call.path = request.path;
  ASSIGN_OR_RETURN(const std::string_view message, OnlyMessage(body));
  call.message = grpc::Slice(message.data(), message.size());
  for (const char* name : kForwardedHeaders) {
    const auto header = request.headers.find(name);
    if (header == request.headers.end()) continue;
    ASSIGN_OR_RETURN(const std::string value, MetadataValue(name, header->second));
    call.context.AddMetadata(name, value);
  }
  if (request.has_header("grpc-timeout")) {
    ASSIGN_OR_RETURN(const auto timeout, ParseTimeout(request.get_header_value("grpc-timeout")));
    call.context.set_deadline(Clock::now() + timeout);
  }
  return absl::OkStatus();
}

std::string FrameOf(const grpc::ByteBuffer& message) {
  std::string frame = MessagePrefix(message.Length());
  frame.reserve(kPrefixBytes + message.Length());
  std::vector<grpc::Slice> slices;
  if (!message.Dump(&slices).ok()) return frame;  // An empty message may have no buffer.
  for (const grpc::Slice& slice : slices)
    frame.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
  return frame;
}

std::string TrailerOf(const grpc::Status& status, const grpc::ClientContext& context) {
  // Only its deadline or a stop cancels a call whose caller is still there.
  if (status.error_code() == grpc::StatusCode::CANCELLED) {
    if (Clock::now() >= context.deadline())
      return TrailerFrame(grpc::StatusCode::DEADLINE_EXCEEDED, "Deadline Exceeded", {});
    return TrailerFrame(model::Error(v1::ERROR_REASON_UNAVAILABLE, "the server is stopping"));
  }
  // gRPC has no words for this.
  if (status.error_code() == grpc::StatusCode::INTERNAL && status.error_message().empty()) {
    return TrailerFrame(status.error_code(),
                        "the request is not this method's message, or has text that is not UTF-8",
                        {});
  }
  Metadata metadata;
  for (const auto& [name, value] : context.GetServerTrailingMetadata()) {
    metadata.emplace_back(std::string(name.data(), name.size()),
                          std::string(value.data(), value.size()));
  }
  return TrailerFrame(status.error_code(), status.error_message(), metadata);
}

// Makes the call, and writes its replies and its outcome. False if the caller has gone.
bool Relay(const std::shared_ptr<grpc::Channel>& api, Call& call, httplib::DataSink& out) {
  grpc::CompletionQueue queue;
  const auto stream = grpc::GenericStub(api).PrepareCall(&call.context, call.path, &queue);
  bool is_heard = true;
  const auto hang_up = [&] {
    is_heard = false;
    call.context.TryCancel();
  };
  void* tag = nullptr;
  bool succeeded = false;
  const auto await = [&] {
    while (queue.AsyncNext(&tag, &succeeded, Clock::now() + kLookout) ==
           grpc::CompletionQueue::TIMEOUT) {
      if (is_heard && !out.is_writable()) hang_up();
    }
    return succeeded;
  };
  const auto send = [&](const std::string& frame) {
    if (is_heard && !out.write(frame.data(), frame.size())) hang_up();
  };

  stream->StartCall(&call);
  if (await()) {
    stream->WriteLast(grpc::ByteBuffer(&call.message, 1), {}, &call);
    await();
  }
  for (grpc::ByteBuffer reply; is_heard; reply.Clear()) {
    stream->Read(&reply, &call);
    if (!await()) break;
    send(FrameOf(reply));
  }
  grpc::Status status;
  stream->Finish(&status, &call);
  await();
  queue.Shutdown();
  while (queue.Next(&tag, &succeeded)) continue;
  send(TrailerOf(status, call.context));
  return is_heard;
}

}  // namespace

bool Bridge::IsCall(const httplib::Request& request) {
  std::string type = absl::AsciiStrToLower(request.get_header_value("Content-Type"));
  type.resize(std::min(type.size(), type.find_first_of("; \t")));
  return request.method == "POST" && (type == kContentType || type == "application/grpc-web");
}

void Bridge::Answer(const httplib::Request& request, httplib::Response& response,
                    const httplib::ContentReader& read_body) {
  std::string body;
  size_t size = 0;
  constexpr size_t kLargest = kPrefixBytes + rpc::kMaxRequestBytes;
  // The rest of one that is a little too large is read too, so that its sender hears why.
  const bool was_read = read_body([&](const char* data, size_t count) {
    size += count;
    if (size <= kLargest) body.append(data, count);
    return size <= 4 * kLargest;
  });
  if (!was_read) {
    response.status = 400;
    return;
  }
  const auto call = std::make_shared<Call>();
  absl::Status status = Prepare(request, body, *call);
  if (size > kLargest)
    status = model::LimitExceeded("a request may have ", rpc::kMaxRequestBytes >> 20, " MiB");
  if (status.ok() && ++calls_ > most_calls_) {
    --calls_;
    status = model::Error(v1::ERROR_REASON_BUSY, "the server has ", most_calls_,
                          " gRPC-Web calls and streams open, which is all it takes; try again");
  }
  if (!status.ok()) {
    response.set_content(TrailerFrame(status), kContentType);
    return;
  }
  response.set_chunked_content_provider(
      kContentType,
      [this, call](size_t, httplib::DataSink& out) {
        if (!Relay(api_, *call, out)) return false;
        out.done();
        return true;
      },
      [this](bool) { --calls_; });
}

}  // namespace pegbar::http
