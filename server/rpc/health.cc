#include "server/rpc/health.h"

#include <google/protobuf/empty.pb.h>
#include <google/protobuf/wrappers.pb.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <future>

#include "server/rpc/log.h"

namespace pegbar::rpc {
namespace {

constexpr std::chrono::seconds kTimeToAnswer(5);

}  // namespace

HealthMonitor::HealthMonitor(const library::Library& library, std::function<void(bool)> on_change)
    : library_(library), on_change_(std::move(on_change)), thread_([this] { Watch(); }) {}

HealthMonitor::~HealthMonitor() {
  stop_.Notify();
  thread_.join();
}

void HealthMonitor::Watch() {
  while (!stop_.WaitForNotificationWithTimeout(absl::Seconds(1))) {
    // A store that hangs must show as well as one that fails.
    std::future<absl::Status> answer =
        std::async(std::launch::async, [this] { return library_.CheckHealth(); });
    if (answer.wait_for(kTimeToAnswer) == std::future_status::timeout)
      Note(absl::UnavailableError("it does not answer"));
    Note(answer.get());
  }
}

void HealthMonitor::Note(const absl::Status& health) {
  if (health.ok() == healthy()) return;
  if (health.ok()) {
    Log(LogLevel::kInfo, "the store is back");
  } else {
    Log(LogLevel::kError, "the store is unavailable", {{"cause", std::string(health.message())}});
  }
  on_change_(health.ok());
  healthy_ = health.ok();
}

absl::StatusOr<bool> AskHealth(const std::string& address, std::chrono::seconds patience) {
  // Debian has no library of grpc.health.v1's messages. These are the same on the wire.
  using Request = google::protobuf::Empty;
  using Response = google::protobuf::Int32Value;
  constexpr int kServing = 1;
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  grpc::TemplatedGenericStub<Request, Response> stub(
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + patience);
  const auto call =
      stub.PrepareUnaryCall(&context, "/grpc.health.v1.Health/Check", Request(), &queue);
  Response response;
  grpc::Status status;
  call->StartCall();
  call->Finish(&response, &status, &queue);
  void* tag = nullptr;
  bool finished = false;
  queue.Next(&tag, &finished);
  if (status.ok()) return response.value() == kServing;
  return absl::UnavailableError(status.error_message());
}

}  // namespace pegbar::rpc
