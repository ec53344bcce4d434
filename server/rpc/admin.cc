#include "server/rpc/admin.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "server/library/tokens.h"
#include "server/rpc/paging.h"

namespace pegbar::rpc {

using model::Quoted;

absl::StatusOr<v1::CreateTokenResponse> CreateToken(library::Library& library,
                                                    const library::Caller& caller,
                                                    const v1::CreateTokenRequest& request) {
  ASSIGN_OR_RETURN(v1::CreateTokenResponse response, library.tokens().Create(request.token()));
  library.Announce({.tokens = true});
  spdlog::info("{} made token {} for {}", Quoted(caller.name), response.token().id(),
               Quoted(response.token().user()));
  return response;
}

absl::StatusOr<v1::ListTokensResponse> ListTokens(library::Library& library,
                                                  const library::Caller& /*caller*/,
                                                  const v1::ListTokensRequest& request) {
  ASSIGN_OR_RETURN(const int64_t size, PageSize(request.page_size(), kUsualPage, kUsualPage));
  const std::vector<v1::Token> tokens = library.tokens().List();
  auto next = request.page_token().empty()
                  ? tokens.begin()
                  : std::ranges::find(tokens, request.page_token(), &v1::Token::id);
  if (next == tokens.end() && !request.page_token().empty())
    return model::InvalidValue("the page token is not from this list; start again without one");
  v1::ListTokensResponse response;
  for (size_t bytes = 0;
       next != tokens.end() && response.tokens_size() < size && bytes < kFullPageBytes; ++next) {
    bytes += (*response.add_tokens() = *next).ByteSizeLong();
  }
  if (next != tokens.end()) response.set_next_page_token(next->id());
  return response;
}

absl::StatusOr<v1::RevokeTokenResponse> RevokeToken(library::Library& library,
                                                    const library::Caller& caller,
                                                    const v1::RevokeTokenRequest& request) {
  absl::StatusOr<v1::Token> revoked = library.tokens().Revoke(request.token());
  library.Announce({.tokens = true});
  v1::RevokeTokenResponse response;
  ASSIGN_OR_RETURN(*response.mutable_token(), std::move(revoked));
  spdlog::info("{} revoked token {} of {}", Quoted(caller.name), response.token().id(),
               Quoted(response.token().user()));
  return response;
}

}  // namespace pegbar::rpc
