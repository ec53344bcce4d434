// Debian's Abseil and gRPC are not built for ThreadSanitizer, which so cannot see how they order
// threads. These stand in front of their functions, and tell it.

#include <dlfcn.h>
#include <grpc/grpc.h>
#include <sanitizer/tsan_interface.h>

#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

void AnnotateIgnoreReadsBegin(const char* file, int line);
void AnnotateIgnoreReadsEnd(const char* file, int line);

// What these libraries allocate, copy and free by themselves would be seen without their atomics.
const char* __tsan_default_suppressions() {
  return "called_from_lib:libgrpc.so\ncalled_from_lib:libgrpc++.so\ncalled_from_lib:libgpr.so\n"
         "called_from_lib:libabsl_synchronization.so\ncalled_from_lib:libupb.so\n";
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace {

// The library's own form of the function that calls this.
[[gnu::noinline]] void* Hidden() {
  Dl_info caller;
  dladdr(__builtin_return_address(0), &caller);
  return dlsym(RTLD_NEXT, caller.dli_sname);
}

// Lets go of `released` before the call, and takes `acquired` after it. Either may be null.
template <typename Result, typename... Arguments>
Result Between(void* released, const void* acquired, void* function, Arguments... arguments) {
  struct Bracket {
    const void* acquired;
    ~Bracket() {
      AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
      if (acquired) __tsan_acquire(const_cast<void*>(acquired));
    }
  };
  if (released) __tsan_release(released);
  // A mutex reads others' conditions while it is being unlocked.
  AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
  const Bracket bracket{acquired};
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

template <typename Call>
grpc_event Taken(Call call) {
  const grpc_event event = call();
  if (event.type == GRPC_OP_COMPLETE && event.tag) __tsan_acquire(event.tag);
  return event;
}

}  // namespace

#define PEGBAR_HOOK(Result, released, acquired, ...) \
  static void* const function = Hidden();            \
  return Between<Result>(released, acquired, function, __VA_ARGS__)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void absl::Mutex::Lock() { PEGBAR_HOOK(void, nullptr, this, this); }
void absl::Mutex::Unlock() { PEGBAR_HOOK(void, this, nullptr, this); }
void absl::Mutex::ReaderLock() { PEGBAR_HOOK(void, nullptr, this, this); }
void absl::Mutex::ReaderUnlock() { PEGBAR_HOOK(void, this, nullptr, this); }
void absl::Mutex::LockWhen(const Condition& when) { PEGBAR_HOOK(void, nullptr, this, this, &when); }
void absl::Mutex::Await(const Condition& when) { PEGBAR_HOOK(void, this, this, this, &when); }
bool absl::Mutex::AwaitWithTimeout(const Condition& when, Duration timeout) {
  PEGBAR_HOOK(bool, this, this, this, &when, timeout);
}
void absl::CondVar::Wait(Mutex* mutex) { PEGBAR_HOOK(void, mutex, mutex, this, mutex); }
void absl::Notification::Notify() { PEGBAR_HOOK(void, this, nullptr, this); }
void absl::Notification::WaitForNotification() const { PEGBAR_HOOK(void, nullptr, this, this); }

grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* operations, size_t count,
                                      void* tag, void* reserved) {
  static const auto real = reinterpret_cast<decltype(&grpc_call_start_batch)>(Hidden());
  if (tag) __tsan_release(tag);
  return real(call, operations, count, tag, reserved);
}

grpc_call_error grpc_server_request_registered_call(grpc_server* server, void* method,
                                                    grpc_call** call, gpr_timespec* deadline,
                                                    grpc_metadata_array* metadata,
                                                    grpc_byte_buffer** payload,
                                                    grpc_completion_queue* for_call,
                                                    grpc_completion_queue* for_notice, void* tag) {
  static const auto real =
      reinterpret_cast<decltype(&grpc_server_request_registered_call)>(Hidden());
  __tsan_release(tag);
  return real(server, method, call, deadline, metadata, payload, for_call, for_notice, tag);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* queue, gpr_timespec deadline,
                                      void* reserved) {
  static const auto real = reinterpret_cast<decltype(&grpc_completion_queue_next)>(Hidden());
  return Taken([&] { return real(queue, deadline, reserved); });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
