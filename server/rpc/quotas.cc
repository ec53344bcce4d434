#include "server/rpc/quotas.h"

#include <algorithm>
#include <thread>

#include "server/model/cancellation.h"
#include "server/model/error.h"

namespace pegbar::rpc {
namespace {

// A call that needs less is never held up for memory.
constexpr size_t kTrifle = size_t{1} << 20;

absl::Status Busy(const std::string& user, int count, const char* what) {
  return model::Error(v1::ERROR_REASON_BUSY, model::Quoted(user), " has ", count, " ", what,
                      " open, which is this server's limit; let some end, and try again");
}

}  // namespace

Quotas::Quotas(Limits limits)
    : limits_(limits),
      most_computing_(std::max(4, static_cast<int>(std::thread::hardware_concurrency()))) {}

absl::Status Quotas::Take(const std::string& user, Load load, size_t bytes) {
  absl::MutexLock lock(&mutex_);
  Use& use = uses_[user];
  if (load == Load::kStream) {
    if (use.streams >= limits_.streams) return Busy(user, use.streams, "streams");
    ++use.streams;
    return absl::OkStatus();
  }
  if (use.calls >= limits_.calls) return Busy(user, use.calls, "calls");
  ++use.calls;
  const auto has_room = [&] {
    return (load != Load::kComputing || use.computing < most_computing_) &&
           (bytes < kTrifle || use.bytes == 0 || use.bytes + bytes <= limits_.memory);
  };
  while (!has_room() &&
         !mutex_.AwaitWithTimeout(absl::Condition(&has_room), absl::Milliseconds(50))) {
    mutex_.Unlock();
    absl::Status wanted = model::CheckCancelled();
    mutex_.Lock();
    if (wanted.ok()) continue;
    --use.calls;
    Forget(user, use);
    return wanted;
  }
  if (load == Load::kComputing) ++use.computing;
  if (bytes >= kTrifle) use.bytes += bytes;
  return absl::OkStatus();
}

void Quotas::Return(const std::string& user, Load load, size_t bytes) {
  absl::MutexLock lock(&mutex_);
  Use& use = uses_[user];
  --(load == Load::kStream ? use.streams : use.calls);
  if (load == Load::kComputing) --use.computing;
  if (bytes >= kTrifle) use.bytes -= bytes;
  Forget(user, use);
}

void Quotas::Forget(const std::string& user, const Use& use) {
  if (use.calls == 0 && use.streams == 0) uses_.erase(user);
}

}  // namespace pegbar::rpc
