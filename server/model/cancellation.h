#ifndef PEGBAR_SERVER_MODEL_CANCELLATION_H_
#define PEGBAR_SERVER_MODEL_CANCELLATION_H_

#include <atomic>
#include <chrono>
#include <functional>

#include "absl/status/status.h"

namespace pegbar::model {

// Whether the work for a call is still wanted. It belongs to the thread that does the work, and not
// to a snapshot, because what is cached outlives the call. Thread-safe.
class Cancellation {
 public:
  // `ask` fails once the work is not wanted, and from then on. It may be slow, and is called at
  // most every few milliseconds.
  explicit Cancellation(std::function<absl::Status()> ask);

  absl::Status Check();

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
  std::atomic<Clock::time_point> next_ask_;
};

// Long loops call this. It takes some tens of nanoseconds.
absl::Status CheckCancelled();

}  // namespace pegbar::model

#endif  // PEGBAR_SERVER_MODEL_CANCELLATION_H_
