#ifndef PEGBAR_CLIENTS_CPP_SRC_GLTF_BUFFERS_H_
#define PEGBAR_CLIENTS_CPP_SRC_GLTF_BUFFERS_H_

#include <filesystem>
#include <map>
#include <string>

#include "absl/status/statusor.h"

namespace pegbar::client {

// The buffer files that a glTF or GLB file names, by their URI as written. Empty for other and for
// damaged files, and without buffers that are missing: judging those is the server's job.
//
// Refuses a URI that leads out of the file's folder, since a downloaded file could otherwise have
// any of the user's files uploaded.
absl::StatusOr<std::map<std::string, std::filesystem::path>> BuffersBeside(
    const std::filesystem::path& file);

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENTS_CPP_SRC_GLTF_BUFFERS_H_
