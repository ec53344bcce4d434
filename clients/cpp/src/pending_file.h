#ifndef PEGBAR_CLIENTS_CPP_SRC_PENDING_FILE_H_
#define PEGBAR_CLIENTS_CPP_SRC_PENDING_FILE_H_

#include <cstdio>
#include <filesystem>
#include <string>

#include "absl/status/status.h"

namespace pegbar::client {

// Written beside its destination under another name, and removed again unless it is finished.
class PendingFile {
 public:
  explicit PendingFile(std::filesystem::path destination) : destination_(std::move(destination)) {}
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  absl::Status Open();
  absl::Status Write(const std::string& bytes);
  // Syncs it, and puts it in the destination's place.
  absl::Status Finish();

 private:
  absl::Status Failure(const std::string& cause) const;
  absl::Status LastFailure() const;

  std::filesystem::path destination_;
  std::filesystem::path temporary_;  // Empty unless it exists.
  std::FILE* file_ = nullptr;
};

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENTS_CPP_SRC_PENDING_FILE_H_
