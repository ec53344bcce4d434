#include "clients/cpp/src/connection.h"

#include <google/protobuf/descriptor.h>
#include <grpcpp/channel.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <cstdlib>
#include <deque>
#include <optional>
#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "clients/cpp/src/status.h"
#include "pegbar/client/errors.h"

namespace pegbar::client {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::Message;
using Stub = grpc::TemplatedGenericStub<Message, Message>;

constexpr char kDefaultAddress[] = "127.0.0.1:7340";
constexpr char kMainLibrary[] = "main";
constexpr int kReconnectMilliseconds = 100;
constexpr int kLongestReconnectMilliseconds = 1000;

std::string Environment(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

// "/pegbar.v1.EditService/Commit" for CommitRequest.
std::string MethodOf(const Descriptor& request) {
  const std::string& name = request.name();
  return absl::StrCat("/", request.file()->service(0)->full_name(), "/",
                      name.substr(0, name.rfind("Request")));
}

void SetAuthor(const ClientOptions& options, grpc::ClientContext& context) {
  if (!options.author.empty()) context.AddMetadata("pegbar-author-bin", options.author);
}

absl::Status ToStatus(const grpc::Status& outcome, const grpc::ClientContext& context,
                      const std::string& address) {
  if (outcome.ok()) return absl::OkStatus();
  const auto code = static_cast<absl::StatusCode>(outcome.error_code());
  const auto& trailers = context.GetServerTrailingMetadata();
  if (const auto reason = trailers.find("pegbar-reason"); reason != trailers.end()) {
    return WithReason({code, outcome.error_message()},
                      std::string(reason->second.data(), reason->second.size()));
  }
  if (code != absl::StatusCode::kUnavailable) return {code, outcome.error_message()};
  return absl::UnavailableError(absl::StrCat("No Pegbar server answers at ", address, " (",
                                             outcome.error_message(),
                                             "). Check the address and that pegbard is running."));
}

void Drain(grpc::CompletionQueue& queue) {
  queue.Shutdown();
  void* tag = nullptr;
  bool ok = false;
  while (queue.Next(&tag, &ok)) {
  }
}

// Driven by the reader's thread, so that a stream needs no thread of its own and a read can time
// out without ending the call.
class QueueStream final : public Stream {
 public:
  QueueStream(std::shared_ptr<grpc::Channel> channel, const ClientOptions& options,
              std::string method, const Message& reply_prototype)
      : address_(options.address), method_(std::move(method)), incoming_(reply_prototype.New()) {
    SetAuthor(options, context_);
    call_ = Stub(std::move(channel)).PrepareCall(&context_, method_, &queue_);
    call_->StartCall(&outbox_);
  }

  ~QueueStream() override {
    context_.TryCancel();
    Drain(queue_);
  }

  void Write(const Message& request, bool last) override {
    std::unique_ptr<Message> copy(request.New());
    copy->CopyFrom(request);
    absl::MutexLock lock(&mutex_);
    if (closed_) return;
    outbox_.push_back({std::move(copy), last});
    if (!writing_) WriteNext();
  }

  absl::StatusOr<Event> Read(Message& reply, absl::Time deadline) override {
    if (state_ == State::kIdle) {
      state_ = State::kReading;
      call_->Read(incoming_.get(), &state_);
    }
    while (state_ == State::kReading || state_ == State::kFinishing) {
      if (!Advance(deadline)) return Event::kTimeout;
    }
    if (state_ == State::kEnded) {
      RETURN_IF_ERROR(ToStatus(outcome_, context_, address_));
      return Event::kEnd;
    }
    reply.GetReflection()->Swap(&reply, incoming_.get());
    state_ = State::kIdle;
    return Event::kMessage;
  }

  void Cancel() override { context_.TryCancel(); }

 private:
  enum class State { kIdle, kReading, kReceived, kFinishing, kEnded };
  struct Outgoing {
    std::unique_ptr<Message> request;
    bool last = false;
  };

  // Handles one completed operation, or returns false at the deadline. Writes are tagged with
  // `outbox_`, and the reader's operations with `state_`.
  bool Advance(absl::Time deadline) {
    void* tag = nullptr;
    bool ok = false;
    if (queue_.AsyncNext(&tag, &ok, absl::ToChronoTime(deadline)) !=
        grpc::CompletionQueue::GOT_EVENT) {
      return false;
    }
    absl::MutexLock lock(&mutex_);
    if (!ok) closed_ = true;
    if (tag == &outbox_) {
      WriteNext();
    } else if (state_ == State::kFinishing) {
      state_ = State::kEnded;
    } else if (ok) {
      state_ = State::kReceived;
    } else {
      state_ = State::kFinishing;
      call_->Finish(&outcome_, &state_);
    }
    return true;
  }

  void WriteNext() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    writing_ = !closed_ && !outbox_.empty();
    if (!writing_) return;
    grpc::WriteOptions options;
    if (outbox_.front().last) options.set_last_message();
    call_->Write(*outbox_.front().request, options, &outbox_);
    outbox_.pop_front();
  }

  const std::string address_;
  const std::string method_;
  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<Message, Message>> call_;

  State state_ = State::kIdle;
  std::unique_ptr<Message> incoming_;
  grpc::Status outcome_;

  absl::Mutex mutex_;
  std::deque<Outgoing> outbox_ ABSL_GUARDED_BY(mutex_);
  // Starting the call counts as a write.
  bool writing_ ABSL_GUARDED_BY(mutex_) = true;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace

Connection::Connection(ClientOptions options) : options_(std::move(options)) {
  if (options_.address.empty()) options_.address = Environment("PEGBAR_SERVER", kDefaultAddress);
  if (options_.author.empty()) options_.author = Environment("PEGBAR_USER", "");
  if (options_.library.empty()) options_.library = Environment("PEGBAR_LIBRARY", kMainLibrary);
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, options_.use_http_proxy ? 1 : 0);
  // By default gRPC waits up to two minutes between attempts, and new channels inherit the wait.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kReconnectMilliseconds);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kLongestReconnectMilliseconds);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  channel_ =
      grpc::CreateCustomChannel(options_.address, grpc::InsecureChannelCredentials(), arguments);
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
  const absl::Time deadline = absl::Now() + options_.timeout;
  std::optional<absl::Time> give_up;
  while (true) {
    absl::Status status = CallOnce(request, reply, deadline);
    if (!absl::IsUnavailable(status) || ReasonOf(status) != v1::ERROR_REASON_UNSPECIFIED) {
      return status;
    }
    if (!give_up) give_up = std::min(deadline, absl::Now() + options_.retry_for);
    // Also polls the connection, which a failing call alone does too briefly to restore it.
    if (!channel_->WaitForConnected(absl::ToChronoTime(*give_up)) || absl::Now() >= *give_up) {
      return status;
    }
    absl::SleepFor(absl::Milliseconds(kReconnectMilliseconds));
  }
}

absl::Status Connection::CallOnce(const Message& request, Message& reply,
                                  absl::Time deadline) const {
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  SetAuthor(options_, context);
  context.set_deadline(absl::ToChronoTime(deadline));
  const std::string method = MethodOf(*request.GetDescriptor());
  const auto call = Stub(channel_).PrepareUnaryCall(&context, method, request, &queue);
  grpc::Status outcome;
  call->StartCall();
  call->Finish(&reply, &outcome, &outcome);
  Drain(queue);
  return ToStatus(outcome, context, options_.address);
}

std::unique_ptr<Stream> Connection::Open(const Descriptor& request,
                                         const Message& reply_prototype) const {
  return std::make_unique<QueueStream>(channel_, options_, MethodOf(request), reply_prototype);
}

std::string RequestId(const std::string& chosen) {
  if (!chosen.empty()) return chosen;
  std::random_device random;
  std::string id;
  for (int word = 0; word < 4; ++word) absl::StrAppend(&id, absl::Hex(random(), absl::kZeroPad8));
  return id;
}

}  // namespace pegbar::client
