// Debian's Abseil and gRPC are not built for ThreadSanitizer, which so cannot see how they order
// threads. These stand in front of their functions, and tell it.

#include <cxxabi.h>
#include <dlfcn.h>
#include <grpc/grpc.h>
#include <grpcpp/alarm.h>
#include <pthread.h>
#include <sanitizer/tsan_interface.h>

#include <atomic>
#include <cstdint>
#include <string_view>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

void AnnotateIgnoreReadsBegin(const char* file, int line);
void AnnotateIgnoreReadsEnd(const char* file, int line);

// What these libraries allocate, copy and free by themselves would be seen without their atomics.
const char* __tsan_default_suppressions() {
  return "called_from_lib:libgrpc.so\ncalled_from_lib:libgrpc++.so\ncalled_from_lib:libgpr.so\n"
         "called_from_lib:libabsl_synchronization.so\ncalled_from_lib:libupb.so\n"
         "called_from_lib:libabsl_cord.so\n";
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

// Its header is not installed.
namespace grpc_core {
class ExecCtx {
 public:
  bool Flush();
};
}  // namespace grpc_core

namespace {

// The library's own form of the function that calls this.
[[gnu::noinline]] void* Hidden() {
  Dl_info caller;
  dladdr(__builtin_return_address(0), &caller);
  return dlsym(RTLD_NEXT, caller.dli_sname);
}

void Release(const void* name) { __tsan_release(const_cast<void*>(name)); }
void Acquire(const void* name) { __tsan_acquire(const_cast<void*>(name)); }

// A mutex's readers let go of it under another name, since they do not order each other.
const void* ReadersOf(const absl::Mutex* mutex) { return reinterpret_cast<const char*>(mutex) + 1; }

void AcquireAsWriter(const absl::Mutex* mutex) {
  Acquire(mutex);
  Acquire(ReadersOf(mutex));
}

// While it lasts, this thread's reads and writes go unseen. Its locks do not.
struct Blindfold {
  Blindfold() { AnnotateIgnoreReadsBegin(__FILE__, __LINE__); }
  ~Blindfold() { AnnotateIgnoreReadsEnd(__FILE__, __LINE__); }
};

template <typename Result, typename... Arguments>
Result Unseen(void* function, Arguments... arguments) {
  const Blindfold blindfold;
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

// For a function that lets go of `mutex` while it waits.
template <typename Result, typename... Arguments>
Result Waiting(const absl::Mutex* mutex, void* function, Arguments... arguments) {
  Release(mutex);
  const absl::Cleanup take_again = [mutex] { AcquireAsWriter(mutex); };
  return Unseen<Result>(function, arguments...);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

// A mutex evaluates its waiters' conditions at moments when it seems not to be held.

void absl::Mutex::Lock() {
  static void* const real = Hidden();
  Unseen<void>(real, this);
  AcquireAsWriter(this);
}

bool absl::Mutex::TryLock() {
  static void* const real = Hidden();
  const bool taken = Unseen<bool>(real, this);
  if (taken) AcquireAsWriter(this);
  return taken;
}

void absl::Mutex::LockWhen(const Condition& when) {
  static void* const real = Hidden();
  Unseen<void>(real, this, &when);
  AcquireAsWriter(this);
}

void absl::Mutex::Unlock() {
  static void* const real = Hidden();
  Release(this);
  Unseen<void>(real, this);
}

void absl::Mutex::ReaderLock() {
  static void* const real = Hidden();
  Unseen<void>(real, this);
  Acquire(this);
}

void absl::Mutex::ReaderUnlock() {
  static void* const real = Hidden();
  Release(ReadersOf(this));
  Unseen<void>(real, this);
}

void absl::Mutex::Await(const Condition& when) {
  static void* const real = Hidden();
  Waiting<void>(this, real, this, &when);
}

bool absl::Mutex::AwaitWithTimeout(const Condition& when, Duration timeout) {
  static void* const real = Hidden();
  return Waiting<bool>(this, real, this, &when, timeout);
}

void absl::CondVar::Wait(Mutex* mutex) {
  static void* const real = Hidden();
  Waiting<void>(mutex, real, this, mutex);
}

bool absl::CondVar::WaitWithDeadline(Mutex* mutex, Time deadline) {
  static void* const real = Hidden();
  return Waiting<bool>(mutex, real, this, mutex, deadline);
}

void absl::Notification::Notify() {
  static void* const real = Hidden();
  Release(this);
  Unseen<void>(real, this);
}

void absl::Notification::WaitForNotification() const {
  static void* const real = Hidden();
  Unseen<void>(real, this);
  Acquire(this);
}

// Whoever frees an error comes after all who shared it.
void absl::Status::UnrefNonInlined(uintptr_t rep) {
  static void* const real = Hidden();
  std::atomic<int32_t>& users = RepToPointer(rep)->ref;
  Release(&users);
  for (int32_t count = users; count > 1;) {
    if (users.compare_exchange_weak(count, count - 1)) return;
  }
  Acquire(&users);
  reinterpret_cast<void (*)(uintptr_t)>(real)(rep);
}

// Whoever takes a tag from a completion queue comes after the one who handed it in.

void grpc::Alarm::SetInternal(CompletionQueue* queue, gpr_timespec deadline, void* tag) {
  static void* const real = Hidden();
  Release(alarm_);
  Unseen<void>(real, this, queue, deadline, tag);
}

grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* operations, size_t count,
                                      void* tag, void* reserved) {
  static void* const real = Hidden();
  if (tag) Release(tag);
  return Unseen<grpc_call_error>(real, call, operations, count, tag, reserved);
}

grpc_call_error grpc_server_request_registered_call(grpc_server* server, void* method,
                                                    grpc_call** call, gpr_timespec* deadline,
                                                    grpc_metadata_array* metadata,
                                                    grpc_byte_buffer** payload,
                                                    grpc_completion_queue* for_call,
                                                    grpc_completion_queue* for_notice, void* tag) {
  static void* const real = Hidden();
  Release(tag);
  return Unseen<grpc_call_error>(real, server, method, call, deadline, metadata, payload, for_call,
                                 for_notice, tag);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* queue, gpr_timespec deadline,
                                      void* reserved) {
  static void* const real = Hidden();
  const auto event = Unseen<grpc_event>(real, queue, deadline, reserved);
  if (event.type == GRPC_OP_COMPLETE && event.tag) Acquire(event.tag);
  return event;
}

// gRPC's core passes work between threads without locks. It runs none of the server's code, but it
// does run the server's copies of inline functions. These are the other ways into it.

grpc_event grpc_completion_queue_pluck(grpc_completion_queue* queue, void* tag,
                                       gpr_timespec deadline, void* reserved) {
  static void* const real = Hidden();
  return Unseen<grpc_event>(real, queue, tag, deadline, reserved);
}

void grpc_call_unref(grpc_call* call) {
  static void* const real = Hidden();
  Unseen<void>(real, call);
}

void grpc_server_shutdown_and_notify(grpc_server* server, grpc_completion_queue* queue, void* tag) {
  static void* const real = Hidden();
  Unseen<void>(real, server, queue, tag);
}

void grpc_server_cancel_all_calls(grpc_server* server) {
  static void* const real = Hidden();
  Unseen<void>(real, server);
}

void grpc_server_destroy(grpc_server* server) {
  static void* const real = Hidden();
  Unseen<void>(real, server);
}

// Whichever call into the core ends runs the work that is left.
bool grpc_core::ExecCtx::Flush() {
  static void* const real = Hidden();
  return Unseen<bool>(real, this);
}

// Each of gRPC's threads starts by naming itself.
int pthread_setname_np(pthread_t thread, const char* name) noexcept {
  static void* const real = Hidden();
  for (const char* of_core : {"default-exec", "resolver-exec", "grpc_global_tim", "timer_manager",
                              "event_engine", "nexting_thread"}) {
    if (!std::string_view(name).starts_with(of_core)) continue;
    thread_local const Blindfold until_it_ends;
  }
  return Unseen<int>(real, thread, name);
}

// A library checks unseen that a function's static is ready, so the making of one goes unseen too.
// These can have no statics of their own.

int __cxxabiv1::__cxa_guard_acquire(__guard* guard) {
  const int first = reinterpret_cast<int (*)(__guard*)>(dlsym(RTLD_NEXT, __func__))(guard);
  if (first) AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
  return first;
}

void __cxxabiv1::__cxa_guard_release(__guard* guard) noexcept {
  AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
  reinterpret_cast<void (*)(__guard*)>(dlsym(RTLD_NEXT, __func__))(guard);
}

void __cxxabiv1::__cxa_guard_abort(__guard* guard) noexcept {
  AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
  reinterpret_cast<void (*)(__guard*)>(dlsym(RTLD_NEXT, __func__))(guard);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
