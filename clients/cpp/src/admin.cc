#include <utility>
#include <vector>

#include "clients/cpp/src/calls.h"

namespace pegbar::client {

absl::StatusOr<v1::CreateTokenResponse> Client::CreateToken(v1::Token token) const {
  v1::CreateTokenRequest request;
  *request.mutable_token() = std::move(token);
  return Call<v1::CreateTokenResponse>(*connection_, request);
}

absl::StatusOr<std::vector<v1::Token>> Client::ListTokens() const {
  v1::ListTokensRequest request;
  request.set_page_size(connection_->options().page_size);
  std::vector<v1::Token> tokens;
  do {
    v1::ListTokensResponse page;
    RETURN_IF_ERROR(connection_->Call(request, page));
    tokens.insert(tokens.end(), page.tokens().begin(), page.tokens().end());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return tokens;
}

absl::StatusOr<v1::Token> Client::RevokeToken(const std::string& id) const {
  v1::RevokeTokenRequest request;
  request.set_token(id);
  v1::RevokeTokenResponse reply;
  RETURN_IF_ERROR(connection_->Call(request, reply));
  return std::move(*reply.mutable_token());
}

absl::StatusOr<v1::PruneHistoryResponse> Client::PruneHistory(int64_t keep_from,
                                                              bool dry_run) const {
  v1::PruneHistoryRequest request;
  request.set_from_revision(keep_from);
  request.set_dry_run(dry_run);
  return Call<v1::PruneHistoryResponse>(*connection_, request);
}

absl::StatusOr<v1::PruneHistoryResponse> Client::PruneHistory(absl::Time keep_from,
                                                              bool dry_run) const {
  const timespec time = absl::ToTimespec(keep_from);
  v1::PruneHistoryRequest request;
  request.mutable_from_time()->set_seconds(time.tv_sec);
  request.mutable_from_time()->set_nanos(static_cast<int32_t>(time.tv_nsec));
  request.set_dry_run(dry_run);
  return Call<v1::PruneHistoryResponse>(*connection_, request);
}

}  // namespace pegbar::client
