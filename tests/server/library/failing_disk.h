#ifndef PEGBAR_TESTS_SERVER_LIBRARY_FAILING_DISK_H_
#define PEGBAR_TESTS_SERVER_LIBRARY_FAILING_DISK_H_

#include <sqlite3.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <random>
#include <string>
#include <vector>

namespace pegbar::testing {

// While it exists, the databases and write-ahead logs that SQLite opens lie on a disk that makes
// errors, and then loses its power.
class FailingDisk {
 public:
  struct Plan {
    int operations = 0;     // Writes, truncations and syncs until the power goes.
    double error_rate = 0;  // Of each of those, and a tenth of it for reads.
    bool honours_syncs = true;
  };

  explicit FailingDisk(unsigned seed);
  FailingDisk(const FailingDisk&) = delete;
  FailingDisk& operator=(const FailingDisk&) = delete;
  ~FailingDisk();

  // Until then it is sound.
  void Start(const Plan& plan);
  bool has_power();
  void CutPower();

  // Once all is closed, leaves in each file what was synced and some sectors of what was not.
  void Recover();

 private:
  struct Write {
    int64_t offset;
    std::string bytes;  // Empty: it truncates at the offset.
  };
  struct File {
    std::string synced;
    std::vector<Write> unsynced;
  };

  static int Open(sqlite3_vfs* vfs, const char* name, sqlite3_file* file, int flags, int* out);
  static sqlite3_io_methods Wrap(const sqlite3_io_methods& real);
  static void Land(const Write& write, std::string& contents);
  bool Chance(double rate) { return std::uniform_real_distribution()(random_) < rate; }
  bool Fails();
  int Note(sqlite3_file* file, Write write);
  int Sync(sqlite3_file* file);

  static inline FailingDisk* instance = nullptr;
  static inline const sqlite3_io_methods* real_methods = nullptr;
  sqlite3_vfs* const real_;
  sqlite3_vfs vfs_;

  std::mutex mutex_;
  std::mt19937 random_;
  Plan plan_{.operations = INT32_MAX};
  std::map<std::filesystem::path, File> files_;
  std::map<sqlite3_file*, File*> open_;
};

}  // namespace pegbar::testing

#endif  // PEGBAR_TESTS_SERVER_LIBRARY_FAILING_DISK_H_
