#include "server/library/background.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <thread>

#include "server/model/cancellation.h"

namespace pegbar::library {
namespace {

// Linux lets a waking thread interrupt one whose time slice is longer. Zero is the usual length.
void SetTimeSlice([[maybe_unused]] std::chrono::nanoseconds slice) {
#ifdef __linux__
  // The kernel's sched_attr, which older C libraries do not declare.
  struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t niceness;
    uint32_t priority;
    uint64_t runtime, deadline, period;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) != 0) return;
  attributes.runtime = slice.count();
  syscall(SYS_sched_setattr, 0, &attributes, 0);
#endif
}

}  // namespace

Interruptible::Interruptible() { SetTimeSlice(std::chrono::milliseconds(5)); }

Interruptible::~Interruptible() { SetTimeSlice({}); }

void LowerPriority() {
  SetTimeSlice(std::chrono::milliseconds(10));
#ifdef __linux__
  // About a tenth of a busy core, so that it still ends on a machine that is never idle.
  constexpr int kNiceness = 10;
  const auto thread = static_cast<id_t>(gettid());
  setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + kNiceness);
#endif
}

void RunInBackground(absl::FunctionRef<void()> work) {
  std::thread([work, cancellation = model::Cancellation::Current()] {
    LowerPriority();
    const model::Cancellation::Scope scope(cancellation);
    work();
  }).join();
}

}  // namespace pegbar::library
