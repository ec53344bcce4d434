#include "server/app/admin.h"

#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/time/clock.h"
#include "server/library/pruning.h"
#include "server/library/times.h"
#include "server/model/text.h"
#include "server/rpc/admin.h"
#include "server/rpc/operator_socket.h"

namespace pegbar::app {
namespace {

using model::Quoted;
using model::Text;

// The way to a store: directly, or through the server that holds its folder.
struct Line {
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(absl::StatusOr<Response> (*direct)(library::Library&,
                                                                   const library::Caller&,
                                                                   const Request&),
                                const Request& request) const {
    return socket ? socket->Call(request) : direct(*library, {.name = "pegbard"}, request);
  }

  std::unique_ptr<library::Library> library;
  std::unique_ptr<rpc::OperatorSocket> socket;
};

absl::StatusOr<Line> Connect(const library::StoreAddress& store, bool may_create) {
  // The folder's server comes first, since its store may be in a database.
  if (store.is_folder() && rpc::OperatorSocket::ExistsIn(store.folder())) {
    auto socket = rpc::OperatorSocket::In(store.folder());
    if (socket.ok() && (*socket)->Call(v1::ListTokensRequest()).ok())
      return Line{.socket = *std::move(socket)};
  }
  if (!may_create) RETURN_IF_ERROR(library::Library::CheckExists(store));
  ASSIGN_OR_RETURN(auto opened, library::Library::Open(store));
  return Line{.library = std::move(opened)};
}

absl::StatusOr<v1::Grant> ParseGrant(const std::string& text) {
  const size_t colon = text.find(':');
  v1::Role role = v1::ROLE_UNSPECIFIED;
  v1::Role_Parse("ROLE_" + absl::AsciiStrToUpper(text.substr(0, colon)), &role);
  if (role == v1::ROLE_UNSPECIFIED || text.ends_with(':') || !model::IsUtf8(text)) {
    return model::InvalidValue("--role is ", Quoted(text),
                               "; it must be reader, editor or admin, for all libraries, or one of "
                               "those and a library, as in editor:shots");
  }
  v1::Grant grant;
  grant.set_role(role);
  if (colon != std::string::npos) grant.set_library(text.substr(colon + 1));
  return grant;
}

std::string Describe(const v1::Token& token) {
  std::string text = Text(token.id(), "  ", Quoted(token.user()), " ");
  for (const v1::Grant& grant : token.grants()) {
    text += Text(" ", model::RoleName(grant.role()),
                 grant.library().empty() ? "" : ":" + Quoted(grant.library()));
  }
  const absl::Time expiry = library::ToTime(token.expire_time());
  if (token.has_revoke_time()) {
    text += "  revoked " + library::ShowTime(library::ToTime(token.revoke_time()));
  } else if (token.has_expire_time()) {
    text += Text(expiry > absl::Now() ? "  expires " : "  expired ", library::ShowTime(expiry));
  }
  return token.note().empty() ? text : Text(text, "  ", Quoted(token.note()));
}

google::protobuf::Timestamp InDays(double days) {
  return library::ToTimestamp(absl::Now() + absl::Hours(24) * days);
}

}  // namespace

absl::Status CreateToken(const library::StoreAddress& store, const TokenOptions& options) {
  if (!model::IsUtf8(options.user + options.note))
    return model::InvalidValue("the user's name and the note must be UTF-8");
  v1::CreateTokenRequest request;
  v1::Token& token = *request.mutable_token();
  token.set_user(options.user);
  token.set_note(options.note);
  if (options.days) *token.mutable_expire_time() = InDays(*options.days);
  for (const std::string& role : options.roles) {
    ASSIGN_OR_RETURN(*token.add_grants(), ParseGrant(role));
  }
  const bool is_absent = store.is_folder() && !library::Library::CheckExists(store).ok();
  ASSIGN_OR_RETURN(const Line line, Connect(store, true));
  // A mistyped folder would otherwise give a token that no server knows.
  if (is_absent && line.library)
    std::cerr << "pegbard: made a new, empty store in " << Quoted(store.ToString()) << '\n';
  ASSIGN_OR_RETURN(const v1::CreateTokenResponse response, line.Call(rpc::CreateToken, request));
  std::cout << response.secret() << '\n';
  return absl::OkStatus();
}

absl::Status ListTokens(const library::StoreAddress& store) {
  ASSIGN_OR_RETURN(const Line line, Connect(store, false));
  v1::ListTokensRequest request;
  do {
    ASSIGN_OR_RETURN(const v1::ListTokensResponse response, line.Call(rpc::ListTokens, request));
    for (const v1::Token& token : response.tokens()) std::cout << Describe(token) << '\n';
    request.set_page_token(response.next_page_token());
  } while (!request.page_token().empty());
  return absl::OkStatus();
}

absl::Status RevokeToken(const library::StoreAddress& store, const std::string& id) {
  if (!model::IsUtf8(id)) return model::InvalidValue("a token's id is 12 hexadecimal digits");
  v1::RevokeTokenRequest request;
  request.set_token(id);
  ASSIGN_OR_RETURN(const Line line, Connect(store, false));
  ASSIGN_OR_RETURN(const v1::RevokeTokenResponse response, line.Call(rpc::RevokeToken, request));
  std::cout << Describe(response.token()) << '\n';
  return absl::OkStatus();
}

absl::Status Prune(const library::StoreAddress& store, const PruneOptions& options) {
  if (options.keep_days.has_value() == options.from_revision.has_value())
    return model::InvalidValue("say what stays, with either --keep-days or --from-revision");
  v1::PruneHistoryRequest request;
  request.set_dry_run(options.dry_run);
  if (options.keep_days) *request.mutable_from_time() = InDays(-*options.keep_days);
  if (options.from_revision) request.set_from_revision(*options.from_revision);
  ASSIGN_OR_RETURN(const Line line, Connect(store, false));
  ASSIGN_OR_RETURN(const v1::PruneHistoryResponse pruned,
                   line.Call(library::PruneHistory, request));
  std::cout << (options.dry_run ? "would free " : "freed ") << pruned.byte_count()
            << " bytes (records: " << pruned.record_count() << ", chunks: " << pruned.chunk_count()
            << "), keeping all from revision " << pruned.oldest_revision();
  if (pruned.kept_revision_count() > 0)
    std::cout << ", and " << pruned.kept_revision_count() << " earlier that pins or calls need";
  std::cout << '\n';
  return absl::OkStatus();
}

}  // namespace pegbar::app
