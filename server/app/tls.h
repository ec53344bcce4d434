#ifndef PEGBAR_SERVER_APP_TLS_H_
#define PEGBAR_SERVER_APP_TLS_H_

#include <string>

#include "absl/status/status.h"
#include "server/rpc/server.h"

namespace pegbar::app {

// Reads the two PEM files into `options`, and checks that they belong together.
absl::Status ReadTlsFiles(const std::string& certificate_file, const std::string& key_file,
                          rpc::ServerOptions& options);

}  // namespace pegbar::app

#endif  // PEGBAR_SERVER_APP_TLS_H_
