#ifndef PEGBAR_SERVER_APP_HEALTH_H_
#define PEGBAR_SERVER_APP_HEALTH_H_

#include "absl/status/status.h"
#include "server/app/settings.h"

namespace pegbar::app {

// Fails unless a server answers, and its store does. It is the one of the data folder, unless there
// is none or `by_http` is set.
absl::Status CheckHealth(const Settings& settings, bool by_http);

}  // namespace pegbar::app

#endif  // PEGBAR_SERVER_APP_HEALTH_H_
