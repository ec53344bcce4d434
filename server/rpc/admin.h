#ifndef PEGBAR_SERVER_RPC_ADMIN_H_
#define PEGBAR_SERVER_RPC_ADMIN_H_

#include "absl/status/statusor.h"
#include "pegbar/v1/admin_service.pb.h"
#include "server/library/library.h"

// AdminService's calls about tokens.

namespace pegbar::rpc {

absl::StatusOr<v1::CreateTokenResponse> CreateToken(library::Library& library,
                                                    const library::Caller& caller,
                                                    const v1::CreateTokenRequest& request);
absl::StatusOr<v1::ListTokensResponse> ListTokens(library::Library& library,
                                                  const library::Caller& caller,
                                                  const v1::ListTokensRequest& request);
absl::StatusOr<v1::RevokeTokenResponse> RevokeToken(library::Library& library,
                                                    const library::Caller& caller,
                                                    const v1::RevokeTokenRequest& request);

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_ADMIN_H_
