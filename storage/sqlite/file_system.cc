#include "storage/sqlite/file_system.h"

#ifdef __linux__
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#endif

#include <cstdint>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace pegbar::storage::sqlite {
namespace {

#ifdef __linux__

constexpr uint32_t kFuse = 0x65735546;

constexpr std::pair<uint32_t, const char*> kShared[] = {
    {0x6969, "NFS"},
    {0x517b, "SMB"},
    {0xff534d42, "SMB"},
    {0xfe534d42, "SMB"},
    {0x5346414f, "AFS"},
    {0x6b414653, "AFS"},
    {0x00c36400, "Ceph"},
    {0x0bd00bd0, "Lustre"},
    {0x47504653, "GPFS"},
    {0x19830326, "BeeGFS"},
    {0x01021997, "9p"},
    {0x786f4256, "a VirtualBox share"},
    {0xbacbacbc, "a VMware share"},
    {0x7c7c6673, "a Parallels share"},
    {0x6a656a63, "a Docker Desktop share"},
};

// Such as "virtiofs" or "fuse.sshfs", which statfs does not tell apart. Empty if it is not found.
std::string MountTypeOf(const std::filesystem::path& folder) {
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0) return "";
  const std::string device = absl::StrCat(major(status.st_dev), ":", minor(status.st_dev));
  std::ifstream mounts("/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, ' ');
    const size_t dash = line.find(" - ");
    if (fields.size() < 3 || fields[2] != device || dash == std::string::npos) continue;
    return line.substr(dash + 3, line.find(' ', dash + 3) - dash - 3);
  }
  return "";
}

// Empty if it is local.
std::string SharedTypeOf(const std::filesystem::path& folder) {
  struct statfs system{};
  if (statfs(folder.c_str(), &system) != 0) return "";
  const auto magic = static_cast<uint32_t>(system.f_type);
  for (const auto& [shared, name] : kShared) {
    if (magic == shared) return name;
  }
  if (magic != kFuse) return "";
  std::string type = MountTypeOf(folder);
  if (type == "fuseblk" || type == "fuse.fuse-overlayfs") return "";
  if (type == "virtiofs" || absl::StartsWith(type, "fuse.")) return type;
  return "virtiofs or another FUSE mount";
}

#else

std::string SharedTypeOf(const std::filesystem::path& /*folder*/) { return ""; }

#endif

}  // namespace

absl::Status CheckIsLocal(const std::filesystem::path& folder) {
  const std::string type = SharedTypeOf(folder);
  if (type.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "The folder ", folder.string(), " is on ", type,
      ", a network or VM-shared file system, where SQLite's write-ahead log can lose data. Choose "
      "a folder on a local disk, or in a container a named volume."));
}

}  // namespace pegbar::storage::sqlite
