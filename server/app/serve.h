#ifndef PEGBAR_SERVER_APP_SERVE_H_
#define PEGBAR_SERVER_APP_SERVE_H_

#include <cstddef>
#include <string>

#include "absl/status/status.h"
#include "server/rpc/quotas.h"

namespace pegbar::app {

struct ServeOptions {
  std::string data;
  std::string listen = "127.0.0.1:7340";
  std::string http;  // Empty: beside `listen`.
  size_t memory_mib = 1024;
  std::string tls_certificate;
  std::string tls_key;
  bool ignore_tokens = false;
  int max_calls = rpc::Limits().calls;
  int max_streams = rpc::Limits().streams;
  size_t user_memory_mib = rpc::Limits().memory >> 20;
};

// Serves until SIGINT or SIGTERM. Call it before any thread is started.
absl::Status Serve(const ServeOptions& options);

}  // namespace pegbar::app

#endif  // PEGBAR_SERVER_APP_SERVE_H_
