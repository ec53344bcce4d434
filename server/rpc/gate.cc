#include "server/rpc/gate.h"

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/rpc/call.h"
#include "server/rpc/log.h"
#include "server/rpc/unknown_fields.h"

namespace pegbar::rpc {
namespace {

absl::Status NeedsToken() {
  return model::Error(v1::ERROR_REASON_UNAUTHENTICATED,
                      "this server needs a token; ask an admin for one, and set PEGBAR_TOKEN");
}

// Empty if there is none.
std::string SecretOf(const grpc::ServerContextBase& context) {
  constexpr char kScheme[] = "bearer ";
  const auto found = context.client_metadata().find("authorization");
  if (found == context.client_metadata().end()) return "";
  const absl::string_view value(found->second.data(), found->second.size());
  if (!absl::StartsWithIgnoreCase(value, kScheme)) return "";
  return std::string(absl::StripAsciiWhitespace(value.substr(sizeof(kScheme) - 1)));
}

// Only the data folder's own socket is of this kind, and only its owner can reach that.
bool IsOperator(const grpc::ServerContextBase& context) {
  return context.peer().starts_with("unix:");
}

absl::Status CheckRole(const model::Access& access, v1::Role role) {
  const bool everywhere = role == v1::ROLE_ADMIN;
  if ((everywhere ? access.everywhere() : access.strongest()) >= role) return absl::OkStatus();
  return model::Error(v1::ERROR_REASON_PERMISSION_DENIED, "this needs the ", model::RoleName(role),
                      everywhere ? " role in all libraries" : " role",
                      ", which your token does not have");
}

}  // namespace

absl::Status Pass::Check() const {
  if (credential_) return credential_->Check();
  return unless_any_ && unless_any_->any() ? NeedsToken() : absl::OkStatus();
}

absl::StatusOr<Pass> Gate::Admit(const grpc::ServerContextBase& context, v1::Role role) const {
  RETURN_IF_ERROR(library_.CatchUp());
  Pass pass;
  const library::Tokens& tokens = library_.tokens();
  if (ignores_tokens_ || !tokens.any()) {
    pass.caller_.name = AuthorOf(context);
    if (!ignores_tokens_) pass.unless_any_ = &tokens;
    return pass;
  }
  const std::string secret = SecretOf(context);
  if (secret.empty()) {
    if (role != v1::ROLE_ADMIN || !IsOperator(context)) return NeedsToken();
    pass.caller_.name = AuthorOf(context);
    return pass;
  }
  ASSIGN_OR_RETURN(pass.credential_, tokens.Find(secret));
  pass.caller_ = pass.credential_->caller();
  RETURN_IF_ERROR(CheckRole(*pass.caller_.access, role));
  return pass;
}

grpc::Status Gate::Serve(grpc::ServerContext& context, const Demand& demand,
                         absl::FunctionRef<absl::Status(const Pass&)> work) {
  const auto start = std::chrono::steady_clock::now();
  meter_.BeginCall(demand.method);
  const absl::StatusOr<Pass> pass = Admit(context, demand.role);
  const absl::Status status = pass.ok() ? Run(context, demand, *pass, work) : pass.status();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  meter_.EndCall(demand.method, status, time.count());
  if (time >= slow_call_) {
    Log(LogLevel::kWarning, "slow call",
        {{"method", demand.method},
         {"user", pass.ok() ? pass->caller().name : ""},
         {"result", ResultName(status)},
         {"seconds", time.count()}});
  }
  return Conclude(context, status);
}

absl::Status Gate::Run(grpc::ServerContext& context, const Demand& demand, const Pass& pass,
                       absl::FunctionRef<absl::Status(const Pass&)> work) {
  model::Cancellation cancellation([&context, &pass] {
    if (!context.IsCancelled()) return pass.Check();
    return model::Error(v1::ERROR_REASON_CANCELLED, "the caller gave up, or its deadline passed");
  });
  const model::Cancellation::Scope scope(&cancellation);
  const std::string& user = pass.caller().name;
  RETURN_IF_ERROR(quotas_.Take(user, demand.load, demand.bytes));
  const absl::Cleanup give_back = [&] { quotas_.Return(user, demand.load, demand.bytes); };
  RETURN_IF_ERROR(CheckFieldsAreKnown(*demand.request, version_));
  absl::Status status = work(pass);
  // A stream of replies stops in the same way whether its client or its token has gone.
  if (absl::IsCancelled(status) && !pass.Check().ok()) status = pass.Check();
  return status;
}

}  // namespace pegbar::rpc
