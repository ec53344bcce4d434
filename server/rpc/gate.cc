#include "server/rpc/gate.h"

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "server/model/cancellation.h"
#include "server/model/error.h"
#include "server/rpc/call.h"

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
  const absl::StatusOr<Pass> pass = Admit(context, demand.role);
  if (!pass.ok()) return Conclude(context, pass.status());
  model::Cancellation cancellation([&context, &pass] {
    if (!context.IsCancelled()) return pass->Check();
    return model::Error(v1::ERROR_REASON_CANCELLED, "the caller gave up, or its deadline passed");
  });
  const model::Cancellation::Scope scope(&cancellation);
  const std::string& user = pass->caller().name;
  absl::Status status = quotas_.Take(user, demand.load, demand.bytes);
  if (!status.ok()) return Conclude(context, status);
  const absl::Cleanup give_back = [&] { quotas_.Return(user, demand.load, demand.bytes); };
  status = work(*pass);
  // A stream of replies stops in the same way whether its client or its token has gone.
  if (absl::IsCancelled(status) && !pass->Check().ok()) status = pass->Check();
  return Conclude(context, status);
}

}  // namespace pegbar::rpc
