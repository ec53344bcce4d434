#ifndef PEGBAR_SERVER_APP_FILES_H_
#define PEGBAR_SERVER_APP_FILES_H_

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

// The small files that settings name.

namespace pegbar::app {

// `setting` is named in errors.
absl::StatusOr<std::string> ReadFile(const std::string& file, std::string_view setting);

// Replaces `file` with one that is whole and synced, and that only its owner can read.
absl::Status WriteSecretFile(const std::filesystem::path& file, std::string_view contents);

}  // namespace pegbar::app

#endif  // PEGBAR_SERVER_APP_FILES_H_
