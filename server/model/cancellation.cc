#include "server/model/cancellation.h"

#include <utility>

namespace pegbar::model {
namespace {

constexpr std::chrono::milliseconds kBetweenAsks(3);

thread_local Cancellation* current = nullptr;

}  // namespace

Cancellation::Cancellation(std::function<absl::Status()> ask, Listener listener)
    : ask_(std::move(ask)),
      listener_(std::move(listener)),
      next_ask_(Clock::now() + kBetweenAsks) {}

absl::Status Cancellation::Check() {
  const Clock::time_point now = Clock::now();
  if (now < next_ask_.load(std::memory_order_relaxed)) return absl::OkStatus();
  absl::Status status = ask_();
  if (status.ok()) next_ask_.store(now + kBetweenAsks, std::memory_order_relaxed);
  return status;
}

Cancellation* Cancellation::Current() { return current; }

Cancellation::Scope::Scope(Cancellation* cancellation)
    : outer_(std::exchange(current, cancellation)) {}

Cancellation::Scope::~Scope() { current = outer_; }

absl::Status CheckCancelled() { return current ? current->Check() : absl::OkStatus(); }

absl::Status ReportProgress(std::string_view step, size_t done, size_t total) {
  if (current && current->listener() && total > 0)
    current->listener()(step, static_cast<double>(done) / static_cast<double>(total));
  return CheckCancelled();
}

}  // namespace pegbar::model
