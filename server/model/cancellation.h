#ifndef PEGBAR_SERVER_MODEL_CANCELLATION_H_
#define PEGBAR_SERVER_MODEL_CANCELLATION_H_

#include <atomic>
#include <chrono>
#include <functional>
#include <string_view>

#include "absl/status/status.h"

namespace pegbar::model {

// Whether the work for a call is still wanted. It belongs to the thread that does the work, and not
// to a snapshot, because what is cached outlives the call. Thread-safe.
class Cancellation {
 public:
  // `ask` fails once the work is not wanted, and from then on. It may be slow, and is called at
  // most every few milliseconds.
  // `listener` is told of progress, on the thread that makes it.
  using Listener = std::function<void(std::string_view step, double share)>;
  explicit Cancellation(std::function<absl::Status()> ask, Listener listener = nullptr);

  absl::Status Check();
  const Listener& listener() const { return listener_; }

  // That of this thread, or null.
  static Cancellation* Current();

  // While it lasts, this thread works for `cancellation`, which may be null.
  class Scope {
   public:
    explicit Scope(Cancellation* cancellation);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Cancellation* outer_;
  };

 private:
  using Clock = std::chrono::steady_clock;

  const std::function<absl::Status()> ask_;
  const Listener listener_;
  std::atomic<Clock::time_point> next_ask_;
};

// Long loops call this. It takes some tens of nanoseconds.
absl::Status CheckCancelled();

// Likewise, and tells the caller how much of a step, such as "fitting curves", is done.
absl::Status ReportProgress(std::string_view step, size_t done, size_t total);

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_CANCELLATION_H_
