#ifndef PEGBAR_TESTS_BENCH_FLOOR_SERVER_H_
#define PEGBAR_TESTS_BENCH_FLOOR_SERVER_H_

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <sys/types.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace pegbar::bench {

// This program again, serving `folder` and the Floor for as long as this object or this process
// lasts.
class FloorServer {
 public:
  explicit FloorServer(std::string folder);
  FloorServer(const FloorServer&) = delete;
  FloorServer& operator=(const FloorServer&) = delete;
  ~FloorServer();

  // Each has a connection of its own.
  std::shared_ptr<grpc::Channel> Connect() const;

 private:
  pid_t id_ = 0;
  int line_ = -1;
  std::string port_;
};

// Throws if it fails.
template <typename Stub, typename Request, typename Response>
Response Call(Stub& stub,
              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
              const Request& request, const std::string& author = {}) {
  grpc::ClientContext context;
  if (!author.empty()) context.AddMetadata("pegbar-author", author);
  Response response;
  const grpc::Status status = (stub.*method)(&context, request, &response);
  if (!status.ok()) throw std::runtime_error(status.error_message());
  return response;
}

}  // namespace pegbar::bench

#endif  // PEGBAR_TESTS_BENCH_FLOOR_SERVER_H_
