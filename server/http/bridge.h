#ifndef PEGBAR_SERVER_HTTP_BRIDGE_H_
#define PEGBAR_SERVER_HTTP_BRIDGE_H_

#include <grpcpp/channel.h>
#include <httplib.h>

#include <atomic>
#include <memory>

namespace pegbar::http {

// Forwards gRPC-Web calls to the API as they are. It checks no tokens: the API does. Thread-safe.
class Bridge {
 public:
  // Calls beyond `most_calls` at once are refused.
  Bridge(std::shared_ptr<grpc::Channel> api, int most_calls)
      : api_(std::move(api)), most_calls_(most_calls) {}

  static bool IsCall(const httplib::Request& request);

  // The call is made as the response is written, and is cancelled if the caller hangs up.
  void Answer(const httplib::Request& request, httplib::Response& response,
              const httplib::ContentReader& read_body);

 private:
  const std::shared_ptr<grpc::Channel> api_;
  const int most_calls_;
  std::atomic<int> calls_ = 0;
};

}  // namespace pegbar::http

#endif  // PEGBAR_SERVER_HTTP_BRIDGE_H_
