#include "server/app/files.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "server/model/error.h"
#include "storage/sqlite/folder_lock.h"

namespace pegbar::app {
namespace {

using model::Quoted;

constexpr size_t kLargestFile = size_t{1} << 20;

std::string LastError() { return std::generic_category().message(errno); }

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::string& file, std::string_view setting) {
  const auto failure = [&](const std::string& cause) {
    return model::InvalidValue("cannot read ", setting, " ", Quoted(file), ": ", cause);
  };
  std::FILE* in = std::fopen(file.c_str(), "rb");
  if (!in) return failure(LastError());
  const absl::Cleanup closer = [in] { std::fclose(in); };
  std::string text(kLargestFile + 1, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), in));
  if (std::ferror(in)) return failure(LastError());
  if (text.size() > kLargestFile) return failure("it is larger than 1 MiB");
  return text;
}

absl::Status WriteSecretFile(const std::filesystem::path& file, std::string_view contents) {
  std::string partial = file.string() + ".partial-XXXXXX";
  const int out = mkstemp(partial.data());
  const absl::Cleanup tidy = [&] {
    if (out < 0) return;
    close(out);
    unlink(partial.c_str());
  };
  if (out < 0 || write(out, contents.data(), contents.size()) != std::ssize(contents) ||
      fsync(out) != 0 || std::rename(partial.c_str(), file.c_str()) != 0) {
    const std::string cause = LastError();
    return model::Error(v1::ERROR_REASON_UNAVAILABLE, "cannot write ", Quoted(file.string()), ": ",
                        cause);
  }
  return storage::sqlite::SyncFolder(file.parent_path());
}

}  // namespace pegbar::app
