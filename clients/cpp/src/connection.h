#ifndef PEGBAR_CLIENTS_CPP_SRC_CONNECTION_H_
#define PEGBAR_CLIENTS_CPP_SRC_CONNECTION_H_

#include <google/protobuf/message.h>

#include <memory>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "clients/cpp/src/transport.h"
#include "pegbar/client/options.h"
#include "pegbar/v1/read.pb.h"

namespace pegbar::client {

// One run of failures.
struct Outage {
  std::optional<absl::Time> start;
  absl::Duration pause;
};

// A server, the options for calling it, and when to try again. Thread-safe.
class Connection {
 public:
  explicit Connection(ClientOptions options);

  const ClientOptions& options() const { return options_; }

  // The same transport, with another working library.
  Connection In(std::string library) const;
  // With the working library, unless they name their own.
  v1::ReadOptions Reading(v1::ReadOptions read) const;

  // Retries if the method is idempotent or the request has a request id.
  absl::Status Call(const google::protobuf::Message& request,
                    google::protobuf::Message& reply) const;

  // One attempt.
  std::unique_ptr<Stream> Open(const google::protobuf::Descriptor& request,
                               const google::protobuf::Message& reply_prototype) const;

  // Repeats `attempt` as Call does a read. It is given the end of the client's timeout.
  absl::Status Retry(absl::FunctionRef<absl::Status(absl::Time deadline)> attempt) const;
  // When to try again after this outcome. Nothing if that is of no use, or the time is up.
  std::optional<absl::Time> NextAttempt(const absl::Status& outcome, Outage& outage) const;

 private:
  absl::Status CallToWrite(const google::protobuf::Message& request, const std::string& request_id,
                           google::protobuf::Message& reply) const;

  ClientOptions options_;
  std::shared_ptr<Transport> transport_;
};

// `chosen`, or a random id if that is empty.
std::string RequestId(const std::string& chosen);

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENTS_CPP_SRC_CONNECTION_H_
