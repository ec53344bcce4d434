#include "clients/cpp/src/transport.h"

#include <google/protobuf/descriptor.h>
#include <grpcpp/channel.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <fstream>
#include <sstream>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/synchronization/mutex.h"
#include "clients/cpp/src/status.h"
#include "clients/cpp/src/text_check.h"

namespace pegbar::client {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::Message;
using Stub = grpc::TemplatedGenericStub<Message, Message>;

constexpr char kTlsScheme[] = "tls://";
constexpr int kKeepaliveMilliseconds = 30'000;

// "/pegbar.v1.EditService/Commit" for CommitRequest.
std::string PathOf(const Descriptor& request) {
  const auto& method = MethodOf(request);
  return absl::StrCat("/", method.service()->full_name(), "/", method.name());
}

// Only gRPC's words tell a connection that was never made from one that broke. Words that are not
// known here count as the latter, which is the safe side.
bool FoundNoConnection(const grpc::Status& outcome) {
  const std::string words = outcome.error_message();
  return outcome.error_code() == grpc::StatusCode::UNAVAILABLE &&
         (words.starts_with("failed to connect to all addresses") ||
          words.starts_with("DNS resolution failed") || words.starts_with("errors resolving"));
}

// Whether an outcome without a reason means that the call was cut off. A stopping server's gRPC
// cancels the calls that it has not yet handed on, and a proxy resets those that it gives up on.
bool WasCutOff(const grpc::Status& outcome) {
  switch (outcome.error_code()) {
    case grpc::StatusCode::UNAVAILABLE:
    case grpc::StatusCode::CANCELLED:
      return true;
    case grpc::StatusCode::INTERNAL:
    case grpc::StatusCode::UNKNOWN:
      return absl::StrContains(outcome.error_message(), "RST_STREAM") ||
             absl::StrContains(outcome.error_message(), "Stream removed");
    default:
      return false;
  }
}

// gRPC aborts on metadata with other characters.
absl::Status CheckToken(const std::string& token) {
  if (std::ranges::all_of(token, absl::ascii_isgraph)) return absl::OkStatus();
  return WithReason(absl::UnauthenticatedError(
                        "The token has characters that no token has. Check that it is whole."),
                    "UNAUTHENTICATED");
}

absl::Status ReadAuthority(const std::string& file, std::string& certificates) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  certificates = text.str();
  if (absl::StrContains(certificates, "-----BEGIN CERTIFICATE-----")) return absl::OkStatus();
  return InvalidFile(
      absl::StrCat("Cannot read a PEM certificate from the authority's file ", file, "."));
}

class GrpcTransport final : public Transport, public std::enable_shared_from_this<GrpcTransport> {
 public:
  explicit GrpcTransport(ClientOptions options)
      : options_(std::move(options)),
        tls_(options_.address.starts_with(kTlsScheme) || !options_.ca_file.empty()),
        usable_(CheckToken(options_.token)) {
    grpc::SslCredentialsOptions ssl;
    if (!options_.ca_file.empty()) {
      usable_.Update(ReadAuthority(options_.ca_file, ssl.pem_root_certs));
    }
    credentials_ = tls_ ? grpc::SslCredentials(ssl) : grpc::InsecureChannelCredentials();
  }

  Attempt Call(const Message& request, Message& reply, absl::Time deadline) override;
  std::unique_ptr<Stream> Open(const Descriptor& request, const Message& reply_prototype) override;
  bool reached() const override { return reached_; }

  // Says who calls, and gives the stub to call with.
  Stub Prepare(grpc::ClientContext& context);
  // The status of a call that the client has not cancelled, with its reason or a remedy.
  absl::Status Conclude(const grpc::Status& outcome, const grpc::ClientContext& context);
  void NoteReached() { reached_ = true; }

 private:
  std::shared_ptr<grpc::Channel> NewChannel() const;

  const ClientOptions options_;
  const bool tls_;
  absl::Status usable_;
  std::shared_ptr<grpc::ChannelCredentials> credentials_;
  std::atomic<bool> reached_ = false;

  absl::Mutex mutex_;
  std::shared_ptr<grpc::Channel> channel_ ABSL_GUARDED_BY(mutex_);
};

// Waits for all the operations under way.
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
  QueueStream(std::shared_ptr<GrpcTransport> transport, std::string method,
              const Message& reply_prototype)
      : transport_(std::move(transport)),
        method_(std::move(method)),
        incoming_(reply_prototype.New()) {
    call_ = transport_->Prepare(context_).PrepareCall(&context_, method_, &queue_);
    call_->StartCall(&outbox_);
  }

  ~QueueStream() override {
    context_.TryCancel();
    Drain(queue_);
  }

  void Write(const Message& request, bool last) override {
    std::unique_ptr<Message> copy(request.New());
    copy->CopyFrom(request);
    const absl::Status valid = CheckText(request);
    absl::MutexLock lock(&mutex_);
    if (closed_) return;
    if (!valid.ok()) {
      refusal_ = valid;
      closed_ = true;
      context_.TryCancel();
      return;
    }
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
      if (cancelled_) return absl::CancelledError("The stream was cancelled.");
      if (absl::MutexLock lock(&mutex_); !refusal_.ok()) return refusal_;
      RETURN_IF_ERROR(transport_->Conclude(outcome_, context_));
      return Event::kEnd;
    }
    transport_->NoteReached();
    reply.GetReflection()->Swap(&reply, incoming_.get());
    state_ = State::kIdle;
    return Event::kMessage;
  }

  void Cancel() override {
    cancelled_ = true;
    context_.TryCancel();
  }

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

  const std::shared_ptr<GrpcTransport> transport_;
  const std::string method_;
  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<Message, Message>> call_;

  std::atomic<bool> cancelled_ = false;

  State state_ = State::kIdle;
  std::unique_ptr<Message> incoming_;
  grpc::Status outcome_;

  absl::Mutex mutex_;
  std::deque<Outgoing> outbox_ ABSL_GUARDED_BY(mutex_);
  // Starting the call counts as a write.
  bool writing_ ABSL_GUARDED_BY(mutex_) = true;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
  // Why a request was not sent, which ends the call.
  absl::Status refusal_ ABSL_GUARDED_BY(mutex_);
};

class RefusedStream final : public Stream {
 public:
  explicit RefusedStream(absl::Status why) : why_(std::move(why)) {}

  void Write(const Message& /*request*/, bool /*last*/) override {}
  absl::StatusOr<Event> Read(Message& /*reply*/, absl::Time /*deadline*/) override { return why_; }
  void Cancel() override {}

 private:
  const absl::Status why_;
};

std::shared_ptr<grpc::Channel> GrpcTransport::NewChannel() const {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, options_.use_proxy ? 1 : 0);
  // Otherwise it would inherit the failures of other channels.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // So that a stream notices a server that has vanished without a word.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  const std::string target(absl::StripPrefix(options_.address, kTlsScheme));
  return grpc::CreateCustomChannel(target, credentials_, arguments);
}

Stub GrpcTransport::Prepare(grpc::ClientContext& context) {
  if (!options_.author.empty()) context.AddMetadata("pegbar-author-bin", options_.author);
  if (!options_.token.empty()) context.AddMetadata("authorization", "Bearer " + options_.token);
  absl::MutexLock lock(&mutex_);
  // A channel that has failed to connect refuses calls for a while, even once the server is back.
  if (!channel_ || channel_->GetState(/*try_to_connect=*/false) == GRPC_CHANNEL_TRANSIENT_FAILURE) {
    channel_ = NewChannel();
  }
  return Stub(channel_);
}

absl::Status GrpcTransport::Conclude(const grpc::Status& outcome,
                                     const grpc::ClientContext& context) {
  if (outcome.ok()) {
    NoteReached();
    return absl::OkStatus();
  }
  const auto code = static_cast<absl::StatusCode>(outcome.error_code());
  const auto& trailers = context.GetServerTrailingMetadata();
  if (const auto reason = trailers.find("pegbar-reason"); reason != trailers.end()) {
    NoteReached();
    return WithReason({code, outcome.error_message()},
                      std::string(reason->second.data(), reason->second.size()));
  }
  if (!WasCutOff(outcome)) return {code, outcome.error_message()};
  if (!FoundNoConnection(outcome)) {
    NoteReached();
    return absl::UnavailableError(absl::StrCat("The connection to the Pegbar server at ",
                                               options_.address, " broke (",
                                               outcome.error_message(), ")."));
  }
  return absl::UnavailableError(absl::StrCat(
      "No Pegbar server answers at ", options_.address, " (", outcome.error_message(),
      "). Check the address and that pegbard is running",
      tls_
          ? " with TLS. Its certificate must name that host, and a private authority needs ca_file."
          : ". If it uses TLS, start the address with tls://."));
}

Transport::Attempt GrpcTransport::Call(const Message& request, Message& reply,
                                       absl::Time deadline) {
  if (!usable_.ok()) return {usable_};
  if (absl::Status valid = CheckText(request); !valid.ok()) return {std::move(valid)};
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  context.set_deadline(absl::ToChronoTime(deadline));
  const std::string method = PathOf(*request.GetDescriptor());
  const auto call = Prepare(context).PrepareUnaryCall(&context, method, request, &queue);
  grpc::Status outcome;
  call->StartCall();
  call->Finish(&reply, &outcome, &outcome);
  Drain(queue);
  return {Conclude(outcome, context), !FoundNoConnection(outcome)};
}

std::unique_ptr<Stream> GrpcTransport::Open(const Descriptor& request,
                                            const Message& reply_prototype) {
  if (!usable_.ok()) return std::make_unique<RefusedStream>(usable_);
  return std::make_unique<QueueStream>(shared_from_this(), PathOf(request), reply_prototype);
}

}  // namespace

std::shared_ptr<Transport> Transport::Create(const ClientOptions& options) {
  return std::make_shared<GrpcTransport>(options);
}

const google::protobuf::MethodDescriptor& MethodOf(const Descriptor& request) {
  const std::string& name = request.name();
  return *request.file()->service(0)->FindMethodByName(name.substr(0, name.rfind("Request")));
}

}  // namespace pegbar::client
