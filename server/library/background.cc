#include "server/library/background.h"

#include <sys/resource.h>
#include <unistd.h>

#include <thread>

#include "server/model/cancellation.h"

namespace pegbar::library {

void LowerPriority() {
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
