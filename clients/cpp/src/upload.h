#ifndef PEGBAR_CLIENTS_CPP_SRC_UPLOAD_H_
#define PEGBAR_CLIENTS_CPP_SRC_UPLOAD_H_

#include <filesystem>
#include <vector>

#include "absl/status/statusor.h"
#include "clients/cpp/src/connection.h"
#include "pegbar/v1/file_service.pb.h"

namespace pegbar::client {

using Progress = decltype(ImportOptions::progress);

// Sends the files and their resources in pieces, and returns a request with its sources filled in.
// Sends nothing unless all the files are there.
absl::StatusOr<v1::ImportFilesRequest> Upload(const Connection& connection,
                                              const std::vector<std::filesystem::path>& files,
                                              const Progress& progress);

// Likewise one file by itself.
absl::StatusOr<v1::UploadedFile> UploadFile(const Connection& connection,
                                            const std::filesystem::path& file,
                                            const Progress& progress);

}  // namespace pegbar::client

#endif  // PEGBAR_CLIENTS_CPP_SRC_UPLOAD_H_
