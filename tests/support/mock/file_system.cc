// Preloaded into a program, this has statfs report the type in PEGBAR_MOCK_FILE_SYSTEM.

#include <sys/vfs.h>

#include <cstdlib>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int statfs(const char* /*path*/, struct statfs* system) {
  const char* type = std::getenv("PEGBAR_MOCK_FILE_SYSTEM");  // NOLINT(concurrency-mt-unsafe)
  *system = {};
  system->f_type = type ? std::strtol(type, nullptr, 0) : 0;
  return 0;
}
