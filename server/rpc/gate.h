#ifndef PEGBAR_SERVER_RPC_GATE_H_
#define PEGBAR_SERVER_RPC_GATE_H_

#include <grpcpp/server_context.h>

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/library/library.h"
#include "server/library/tokens.h"
#include "server/rpc/meter.h"
#include "server/rpc/quotas.h"

namespace pegbar::rpc {

class Gate;

// Whom a call was let in as. Thread-safe.
class Pass {
 public:
  const library::Caller& caller() const { return caller_; }
  // Null if it came without a token.
  const v1::Token* token() const { return credential_ ? &credential_->token() : nullptr; }
  // Fails once its token has ended, or if it came without one and the store now has tokens.
  absl::Status Check() const;

 private:
  friend class Gate;

  library::Caller caller_;
  std::shared_ptr<const library::Credential> credential_;
  const library::Tokens* unless_any_ = nullptr;
};

// What a method asks for.
struct Demand {
  std::string_view method;
  const google::protobuf::Message* request;
  // An admin's in all libraries, or either other in at least one. The library checks the rest.
  v1::Role role;
  Load load;
  size_t bytes = 0;  // A guess at its memory.
};

// Every call of the API comes in through this. Thread-safe.
class Gate {
 public:
  Gate(library::Library& library, Limits limits, bool ignores_tokens,
       std::chrono::milliseconds slow_call, std::string version)
      : library_(library),
        quotas_(limits),
        ignores_tokens_(ignores_tokens),
        slow_call_(slow_call),
        version_(std::move(version)) {}

  library::Library& library() const { return library_; }
  Quotas& quotas() { return quotas_; }
  Meter& meter() { return meter_; }
  const std::string& version() const { return version_; }

  absl::StatusOr<Pass> Admit(const grpc::ServerContextBase& context, v1::Role role) const;

  // Admits a call, and does its `work` within the caller's quota and for as long as it is wanted.
  grpc::Status Serve(grpc::ServerContext& context, const Demand& demand,
                     absl::FunctionRef<absl::Status(const Pass&)> work);

 private:
  absl::Status Run(grpc::ServerContext& context, const Demand& demand, const Pass& pass,
                   absl::FunctionRef<absl::Status(const Pass&)> work);

  library::Library& library_;
  Quotas quotas_;
  Meter meter_;
  const bool ignores_tokens_;
  const std::chrono::milliseconds slow_call_;
  const std::string version_;
};

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_GATE_H_
