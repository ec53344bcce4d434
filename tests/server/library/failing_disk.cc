#include "tests/server/library/failing_disk.h"

#include <array>
#include <fstream>
#include <sstream>

namespace pegbar::testing {
namespace {

constexpr size_t kSector = 512;

std::string Contents(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

}  // namespace

FailingDisk::FailingDisk(unsigned seed)
    : real_(sqlite3_vfs_find(nullptr)), vfs_(*real_), random_(seed) {
  instance = this;
  vfs_.zName = "failing";
  vfs_.xOpen = Open;
  sqlite3_vfs_register(&vfs_, /*makeDflt=*/1);
}

FailingDisk::~FailingDisk() {
  sqlite3_vfs_unregister(&vfs_);
  sqlite3_vfs_register(real_, /*makeDflt=*/1);
}

void FailingDisk::Start(const Plan& plan) {
  const std::scoped_lock lock(mutex_);
  plan_ = plan;
}

bool FailingDisk::has_power() {
  const std::scoped_lock lock(mutex_);
  return plan_.operations > 0;
}

void FailingDisk::CutPower() { Start({}); }

bool FailingDisk::Fails() {
  if (plan_.operations == 0) return true;
  --plan_.operations;
  return Chance(plan_.error_rate);
}

int FailingDisk::Note(sqlite3_file* file, Write write) {
  const std::scoped_lock lock(mutex_);
  if (Fails()) {
    if (write.bytes.empty()) return SQLITE_IOERR_TRUNCATE;
    return Chance(0.5) ? SQLITE_FULL : SQLITE_IOERR_WRITE;
  }
  open_.at(file)->unsynced.push_back(std::move(write));
  return SQLITE_OK;
}

int FailingDisk::Sync(sqlite3_file* file) {
  const std::scoped_lock lock(mutex_);
  if (Fails()) return SQLITE_IOERR_FSYNC;
  if (!plan_.honours_syncs) return SQLITE_OK;
  File& kept = *open_.at(file);
  for (const Write& write : kept.unsynced) Land(write, kept.synced);
  kept.unsynced.clear();
  return SQLITE_OK;
}

void FailingDisk::Land(const Write& write, std::string& contents) {
  const size_t end = write.offset + write.bytes.size();
  if (write.bytes.empty() || contents.size() < end) contents.resize(end);
  contents.replace(write.offset, write.bytes.size(), write.bytes);
}

sqlite3_io_methods FailingDisk::Wrap(const sqlite3_io_methods& real) {
  real_methods = &real;
  sqlite3_io_methods methods = real;
  methods.xWrite = [](sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
    const int code =
        instance->Note(file, {offset, std::string(static_cast<const char*>(bytes), size)});
    return code == SQLITE_OK ? real_methods->xWrite(file, bytes, size, offset) : code;
  };
  methods.xTruncate = [](sqlite3_file* file, sqlite3_int64 size) {
    const int code = instance->Note(file, {size, ""});
    return code == SQLITE_OK ? real_methods->xTruncate(file, size) : code;
  };
  methods.xSync = [](sqlite3_file* file, int /*kind*/) { return instance->Sync(file); };
  methods.xRead = [](sqlite3_file* file, void* bytes, int size, sqlite3_int64 offset) {
    {
      const std::scoped_lock lock(instance->mutex_);
      if (instance->Chance(instance->plan_.error_rate / 10)) return SQLITE_IOERR_READ;
    }
    return real_methods->xRead(file, bytes, size, offset);
  };
  return methods;
}

int FailingDisk::Open(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags,
                      int* out) {
  const bool tracked = (flags & (SQLITE_OPEN_WAL | SQLITE_OPEN_MAIN_DB)) != 0;
  const std::scoped_lock lock(instance->mutex_);
  // Before SQLite has locks on it, which closing another descriptor would drop.
  if (tracked && !instance->files_.contains(name)) instance->files_[name].synced = Contents(name);
  const int code = instance->real_->xOpen(instance->real_, name, file, flags, out);
  if (code != SQLITE_OK || !tracked) return code;
  instance->open_[file] = &instance->files_[name];
  // A log's methods differ from a database's.
  static std::map<const sqlite3_io_methods*, sqlite3_io_methods> wrapped;
  if (!wrapped.contains(file->pMethods)) wrapped[file->pMethods] = Wrap(*file->pMethods);
  file->pMethods = &wrapped[file->pMethods];
  return SQLITE_OK;
}

void FailingDisk::Recover() {
  const std::scoped_lock lock(mutex_);
  for (auto& [path, file] : files_) {
    const double share = std::array{0.0, 0.5, 0.99, 1.0}[random_() % 4];
    for (const Write& write : file.unsynced) {
      if (write.bytes.empty() && Chance(share)) Land(write, file.synced);
      for (size_t at = 0; at < write.bytes.size(); at += kSector) {
        if (!Chance(share)) continue;
        Land({write.offset + static_cast<int64_t>(at), write.bytes.substr(at, kSector)},
             file.synced);
      }
    }
    std::ofstream(path, std::ios::binary | std::ios::trunc) << file.synced;
    std::filesystem::remove(path.string() + "-shm");
  }
  files_.clear();
  open_.clear();
  plan_ = {.operations = INT32_MAX};
}

}  // namespace pegbar::testing
