#ifndef PEGBAR_SERVER_RPC_OPERATOR_SOCKET_H_
#define PEGBAR_SERVER_RPC_OPERATOR_SOCKET_H_

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "pegbar/v1/admin_service.pb.h"

namespace pegbar::rpc {

// The socket in a data folder, through which whoever owns that folder uses AdminService without a
// token. It lies in a folder that only they can enter.
class OperatorSocket {
 public:
  // Makes its folder, if need be.
  static absl::StatusOr<std::unique_ptr<OperatorSocket>> In(const std::filesystem::path& data);
  static bool ExistsIn(const std::filesystem::path& data);
  OperatorSocket(const OperatorSocket&) = delete;
  OperatorSocket& operator=(const OperatorSocket&) = delete;
  ~OperatorSocket();

  // For gRPC in this process, while this lasts.
  const std::string& address() const { return address_; }

  absl::StatusOr<v1::CreateTokenResponse> Call(const v1::CreateTokenRequest& request) const;
  absl::StatusOr<v1::ListTokensResponse> Call(const v1::ListTokensRequest& request) const;
  absl::StatusOr<v1::RevokeTokenResponse> Call(const v1::RevokeTokenRequest& request) const;
  absl::StatusOr<v1::PruneHistoryResponse> Call(const v1::PruneHistoryRequest& request) const;

 private:
  OperatorSocket(int folder, std::string address) : folder_(folder), address_(std::move(address)) {}

  const int folder_;
  const std::string address_;
};

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_OPERATOR_SOCKET_H_
