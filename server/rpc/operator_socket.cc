#include "server/rpc/operator_socket.h"

#include <fcntl.h>
#include <grpcpp/create_channel.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "pegbar/v1/admin_service.grpc.pb.h"
#include "server/model/error.h"

namespace pegbar::rpc {
namespace {

using Stub = v1::AdminService::Stub;

constexpr char kFolder[] = "operator";
constexpr char kSocket[] = "socket";

template <typename Request, typename Response>
absl::StatusOr<Response> CallAt(const std::string& address, const Request& request,
                                grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*)) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  Stub stub(grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
  grpc::ClientContext context;
  context.AddMetadata("pegbar-author", "pegbard");
  Response response;
  const grpc::Status status = (stub.*method)(&context, request, &response);
  if (status.ok()) return response;
  return absl::Status(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
}

}  // namespace

absl::StatusOr<std::unique_ptr<OperatorSocket>> OperatorSocket::In(
    const std::filesystem::path& data) {
  const std::filesystem::path folder = data / kFolder;
  int descriptor = -1;
  if (mkdir(folder.c_str(), S_IRWXU) == 0 || errno == EEXIST)
    descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
#ifdef __linux__
  // A socket's path has room for only about 100 bytes.
  const std::string path = model::Text("/proc/self/fd/", descriptor, "/", kSocket);
#else
  const std::string path = std::filesystem::absolute(folder / kSocket);
#endif
  std::unique_ptr<OperatorSocket> socket(new OperatorSocket(descriptor, "unix:" + path));
  if (descriptor >= 0 && fchmod(descriptor, S_IRWXU) == 0) return socket;
  return model::Error(v1::ERROR_REASON_UNAVAILABLE, "cannot use ", model::Quoted(folder.string()),
                      ": ", std::generic_category().message(errno),
                      "; run this as the user who owns the data folder");
}

bool OperatorSocket::ExistsIn(const std::filesystem::path& data) {
  std::error_code ignored;
  return std::filesystem::is_socket(data / kFolder / kSocket, ignored);
}

OperatorSocket::~OperatorSocket() {
  if (folder_ >= 0) close(folder_);
}

absl::StatusOr<v1::CreateTokenResponse> OperatorSocket::Call(
    const v1::CreateTokenRequest& request) const {
  return CallAt(address_, request, &Stub::CreateToken);
}

absl::StatusOr<v1::ListTokensResponse> OperatorSocket::Call(
    const v1::ListTokensRequest& request) const {
  return CallAt(address_, request, &Stub::ListTokens);
}

absl::StatusOr<v1::RevokeTokenResponse> OperatorSocket::Call(
    const v1::RevokeTokenRequest& request) const {
  return CallAt(address_, request, &Stub::RevokeToken);
}

absl::StatusOr<v1::PruneHistoryResponse> OperatorSocket::Call(
    const v1::PruneHistoryRequest& request) const {
  return CallAt(address_, request, &Stub::PruneHistory);
}

}  // namespace pegbar::rpc
