#ifndef PEGBAR_SERVER_APP_PROCESS_H_
#define PEGBAR_SERVER_APP_PROCESS_H_

#include "absl/status/status.h"

// A server's dealings with the system: signals, limits and the service manager.

namespace pegbar::app {

// Call it before any thread is started. From then on, SIGINT and SIGTERM end the process at once.
void PrepareProcess();

// From now on they only end AwaitStop.
void DeferStop();

// Says that the server is ready, and waits until it must stop, which it then has little time for.
// Fails if that is because it can take no more connections.
absl::Status AwaitStop();

}  // namespace pegbar::app

#endif  // PEGBAR_SERVER_APP_PROCESS_H_
