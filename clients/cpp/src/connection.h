#ifndef PEGBAR_CLIENTS_CPP_SRC_CONNECTION_H_
#define PEGBAR_CLIENTS_CPP_SRC_CONNECTION_H_

#include <google/protobuf/message.h>

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "pegbar/client/options.h"
#include "pegbar/v1/read.pb.h"

namespace grpc {
class Channel;
}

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

// Thread-safe.
class Connection {
 public:
  explicit Connection(ClientOptions options);

  const ClientOptions& options() const { return options_; }

  // The same channel, with another working library.
  Connection In(std::string library) const;
  // With the working library, unless they name their own.
  v1::ReadOptions Reading(v1::ReadOptions read) const;

  // May send the request more than once, so a write must carry a request id.
  absl::Status Call(const google::protobuf::Message& request,
                    google::protobuf::Message& reply) const;

  std::unique_ptr<Stream> Open(const google::protobuf::Descriptor& request,
                               const google::protobuf::Message& reply_prototype) const;

 private:
  absl::Status CallOnce(const google::protobuf::Message& request, google::protobuf::Message& reply,
                        absl::Time deadline) const;

  ClientOptions options_;
  std::shared_ptr<grpc::Channel> channel_;
};

// `chosen`, or a random id if that is empty.
std::string RequestId(const std::string& chosen);

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENTS_CPP_SRC_CONNECTION_H_
