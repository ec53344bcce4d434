#ifndef PEGBAR_CLIENTS_CPP_SRC_TRANSPORT_H_
#define PEGBAR_CLIENTS_CPP_SRC_TRANSPORT_H_

#include <google/protobuf/message.h>

#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "pegbar/client/options.h"

// All that the client needs of gRPC. Each method of the API has a request type of its own, so the
// type says which to call.
namespace pegbar::client {

// One streaming call, cancelled on destruction. One thread at a time reads; any may write or
// cancel.
class Stream {
 public:
  enum class Event { kMessage, kTimeout, kEnd };

  virtual ~Stream() = default;

  // Never waits. Messages leave in order, and those that must queue leave during Read.
  virtual void Write(const google::protobuf::Message& request, bool last) = 0;
  // Once the call has ended or failed, says so every time.
  virtual absl::StatusOr<Event> Read(google::protobuf::Message& reply, absl::Time deadline) = 0;
  virtual void Cancel() = 0;
};

// Makes single attempts at calls, with the token and TLS. Thread-safe.
class Transport {
 public:
  struct Attempt {
    absl::Status status;
    // False only if the request cannot have left.
    bool sent = false;
  };

  // If the token or the authority's file is unusable, every call says so.
  static std::shared_ptr<Transport> Create(const ClientOptions& options);
  virtual ~Transport() = default;

  virtual Attempt Call(const google::protobuf::Message& request, google::protobuf::Message& reply,
                       absl::Time deadline) = 0;
  virtual std::unique_ptr<Stream> Open(const google::protobuf::Descriptor& request,
                                       const google::protobuf::Message& reply_prototype) = 0;
  // Whether it has ever been connected.
  virtual bool reached() const = 0;
};

const google::protobuf::MethodDescriptor& MethodOf(const google::protobuf::Descriptor& request);

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENTS_CPP_SRC_TRANSPORT_H_
