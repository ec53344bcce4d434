#ifndef PEGBAR_TESTS_BENCH_PEGBARD_H_
#define PEGBAR_TESTS_BENCH_PEGBARD_H_

#include <grpcpp/channel.h>
#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace pegbar::bench {

// The real server, on loopback, for as long as this object lasts.
class Pegbard {
 public:
  // Returns once it is ready.
  explicit Pegbard(const std::filesystem::path& folder, std::vector<std::string> flags = {});
  Pegbard(const Pegbard&) = delete;
  Pegbard& operator=(const Pegbard&) = delete;
  ~Pegbard();

  std::shared_ptr<grpc::Channel> Connect() const;
  // The most that it has had resident.
  double PeakMebibytes() const { return Figure("status", "VmHWM:") / 1024; }
  double ResidentMebibytes() const { return Figure("status", "VmRSS:") / 1024; }
  double Threads() const { return Figure("status", "Threads:"); }
  // To files, so far.
  double KibibytesWritten() const { return Figure("io", "wchar:") / 1024; }

 private:
  double Figure(const std::string& file, const std::string& name) const;

  pid_t id_ = 0;
  std::string address_;
};

}  // namespace pegbar::bench

#endif  // PEGBAR_TESTS_BENCH_PEGBARD_H_
