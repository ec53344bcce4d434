#ifndef PEGBAR_SERVER_LIBRARY_BACKGROUND_H_
#define PEGBAR_SERVER_LIBRARY_BACKGROUND_H_

#include "absl/functional/function_ref.h"

namespace pegbar::library {

// From now on this thread gives way to those that serve poses. It cannot be taken back.
void LowerPriority();

// While it lasts, this thread keeps its share of a busy core, but a thread that wakes to serve a
// pose need not wait for its turn to end. For long work that others may be waiting for.
// It has an effect from Linux 6.12 on.
class Interruptible {
 public:
  Interruptible();
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();
};

// Waits for `work`, which runs at low priority and under this thread's cancellation.
void RunInBackground(absl::FunctionRef<void()> work);

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_BACKGROUND_H_
