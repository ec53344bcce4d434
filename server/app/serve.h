#ifndef PEGBAR_SERVER_APP_SERVE_H_
#define PEGBAR_SERVER_APP_SERVE_H_

#include <cstddef>
#include <string>

#include "absl/status/status.h"

namespace pegbar::app {

struct ServeOptions {
  std::string data;
  std::string listen = "127.0.0.1:7340";
  std::string http;  // Empty: beside `listen`.
  size_t memory_mib = 1024;
};

// Serves until SIGINT or SIGTERM. Call it before any thread is started.
absl::Status Serve(const ServeOptions& options);

}  // namespace pegbar::app

#endif  // PEGBAR_SERVER_APP_SERVE_H_
