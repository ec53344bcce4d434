#ifndef PEGBAR_TESTS_STORAGE_HOOKED_DISK_H_
#define PEGBAR_TESTS_STORAGE_HOOKED_DISK_H_

#include <sqlite3.h>

#include <functional>

namespace pegbar::storage {

// While it exists, the write-ahead logs that SQLite opens call a hook before each write and sync.
// A hook that returns anything but SQLITE_OK fails the operation with that code.
class HookedDisk {
 public:
  HookedDisk() : real_(sqlite3_vfs_find(nullptr)), vfs_(*real_) {
    instance = this;
    vfs_.zName = "hooked";
    vfs_.xOpen = Open;
    sqlite3_vfs_register(&vfs_, /*makeDflt=*/1);
  }

  HookedDisk(const HookedDisk&) = delete;
  HookedDisk& operator=(const HookedDisk&) = delete;

  ~HookedDisk() {
    sqlite3_vfs_unregister(&vfs_);
    sqlite3_vfs_register(real_, /*makeDflt=*/1);
  }

  std::function<int()> before_write;
  std::function<int()> before_sync;

 private:
  static int Open(sqlite3_vfs*, const char* name, sqlite3_file* file, int flags, int* out_flags) {
    const int code = instance->real_->xOpen(instance->real_, name, file, flags, out_flags);
    if (code != SQLITE_OK || (flags & SQLITE_OPEN_WAL) == 0) return code;
    static const sqlite3_io_methods real = *file->pMethods;
    static const sqlite3_io_methods hooked = [] {
      sqlite3_io_methods methods = real;
      methods.xWrite = [](sqlite3_file* log, const void* bytes, int size, sqlite3_int64 offset) {
        const int fault = instance->before_write ? instance->before_write() : SQLITE_OK;
        return fault != SQLITE_OK ? fault : real.xWrite(log, bytes, size, offset);
      };
      methods.xSync = [](sqlite3_file* log, int kind) {
        const int fault = instance->before_sync ? instance->before_sync() : SQLITE_OK;
        return fault != SQLITE_OK ? fault : real.xSync(log, kind);
      };
      return methods;
    }();
    file->pMethods = &hooked;
    return SQLITE_OK;
  }

  static inline HookedDisk* instance = nullptr;
  sqlite3_vfs* const real_;
  sqlite3_vfs vfs_;
};

}  // namespace pegbar::storage

#endif  // PEGBAR_TESTS_STORAGE_HOOKED_DISK_H_
