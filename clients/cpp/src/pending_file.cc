#include "clients/cpp/src/pending_file.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "clients/cpp/src/status.h"
#include "pegbar/client/requests.h"

namespace pegbar::client {

namespace fs = std::filesystem;

PendingFile::~PendingFile() {
  if (file_ != nullptr) static_cast<void>(std::fclose(file_));
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

absl::Status PendingFile::Open() {
  std::error_code error;
  const fs::file_status old = fs::status(destination_, error);
  if (fs::exists(old)) {
    if (!fs::is_regular_file(old)) return Failure("it is not a plain file");
    // Replaces a link's target, and not the link.
    const fs::path target = fs::canonical(destination_, error);
    if (!error) destination_ = target;
  }
  const fs::path path = destination_.parent_path() / absl::StrCat(".pegbar-", NewRequestId());
  file_ = std::fopen(path.c_str(), "wbxe");
  if (file_ == nullptr) return LastFailure();
  temporary_ = path;
  if (fs::exists(old)) fs::permissions(temporary_, old.permissions(), error);
  return absl::OkStatus();
}

absl::Status PendingFile::Write(const std::string& bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) return LastFailure();
  return absl::OkStatus();
}

absl::Status PendingFile::Finish() {
  if (std::fflush(file_) != 0 || fsync(fileno(file_)) != 0) return LastFailure();
  if (std::fclose(std::exchange(file_, nullptr)) != 0) return LastFailure();
  std::error_code error;
  fs::rename(temporary_, destination_, error);
  if (error) return Failure(error.message());
  temporary_.clear();
  return absl::OkStatus();
}

absl::Status PendingFile::Failure(const std::string& cause) const {
  return InvalidFile(absl::StrCat("Cannot write ", destination_.string(), ": ", cause, "."));
}

absl::Status PendingFile::LastFailure() const {
  return Failure(std::generic_category().message(errno));
}

}  // namespace pegbar::client
