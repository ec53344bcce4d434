#ifndef PEGBAR_SERVER_APP_SERVE_H_
#define PEGBAR_SERVER_APP_SERVE_H_

#include "absl/status/status.h"
#include "server/app/settings.h"

namespace pegbar::app {

// Serves until SIGINT or SIGTERM. Call it before any thread is started.
absl::Status Serve(const Settings& settings);

}  // namespace pegbar::app

#endif  // PEGBAR_SERVER_APP_SERVE_H_
