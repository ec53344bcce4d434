#ifndef PEGBAR_SERVER_LIBRARY_BACKGROUND_H_
#define PEGBAR_SERVER_LIBRARY_BACKGROUND_H_

#include "absl/functional/function_ref.h"

namespace pegbar::library {

// From now on this thread gives way to those that serve poses. It cannot be taken back.
void LowerPriority();

// Waits for `work`, which runs at low priority and under this thread's cancellation.
void RunInBackground(absl::FunctionRef<void()> work);

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_BACKGROUND_H_
