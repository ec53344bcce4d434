#include "server/app/process.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "server/model/error.h"
#include "server/rpc/log.h"
#include "server/rpc/server.h"

namespace pegbar::app {
namespace {

using rpc::Log;
using rpc::LogLevel;

enum class Cause : int { kNone, kSignal, kListenerLost };

std::atomic<bool> is_deferred = false;
std::atomic<Cause> stop_cause = Cause::kNone;

void Stop(Cause cause) {
  Cause none = Cause::kNone;
  stop_cause.compare_exchange_strong(none, cause);
  stop_cause.notify_all();
}

// As sd_notify does, for a unit of systemd's Type=notify.
void TellServiceManager(std::string_view state) {
  const char* variable = std::getenv("NOTIFY_SOCKET");
  const std::string_view path = variable ? variable : "";
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof(address.sun_path)) return;
  path.copy(address.sun_path, path.size());
  if (path.front() == '@') address.sun_path[0] = '\0';
  const int out = socket(AF_UNIX, SOCK_DGRAM, 0);
  if (out < 0) return;
  sendto(out, state.data(), state.size(), 0, reinterpret_cast<const sockaddr*>(&address),
         offsetof(sockaddr_un, sun_path) + path.size());
  close(out);
}

// A few steps of a call cannot be cancelled, and nothing acknowledged depends on it.
void ExitAfter(std::chrono::seconds patience, int exit_status) {
  std::thread([patience, exit_status] {
    std::this_thread::sleep_for(patience);
    Log(LogLevel::kWarning, "stopping without waiting for the calls that still run");
    std::_Exit(exit_status);
  }).detach();
}

void AllowMostFiles() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace

void PrepareProcess() {
  std::signal(SIGPIPE, SIG_IGN);
  // A limit on the size of files then fails a write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  AllowMostFiles();
  rpc::OnListenerLost([] { Stop(Cause::kListenerLost); });

  // Every thread inherits the mask, so these signals wait for sigwait.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals] {
    int signal = 0;
    sigwait(&signals, &signal);
    // Opening a store may wait for long, and is safe to interrupt.
    if (!is_deferred) std::_Exit(0);
    Stop(Cause::kSignal);
  }).detach();
}

void DeferStop() { is_deferred = true; }

absl::Status AwaitStop() {
  TellServiceManager("READY=1");
  stop_cause.wait(Cause::kNone);
  const bool failed = stop_cause == Cause::kListenerLost;
  TellServiceManager("STOPPING=1");
  Log(LogLevel::kInfo, "stopping");
  ExitAfter(rpc::kTimeToDrain + std::chrono::seconds(1), failed ? 1 : 0);
  if (!failed) return absl::OkStatus();
  return model::Error(v1::ERROR_REASON_UNAVAILABLE,
                      "stopped, since it could take no more connections; raise its hard limit of "
                      "open files (ulimit -Hn), and start it again");
}

}  // namespace pegbar::app
