#ifndef PEGBAR_SERVER_LIBRARY_UPLOADS_H_
#define PEGBAR_SERVER_LIBRARY_UPLOADS_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "pegbar/v1/file_service.pb.h"
#include "server/library/caller.h"
#include "storage/store.h"

namespace pegbar::library {

// Keeps a piece for a few hours, and returns its name.
absl::StatusOr<std::string> StorePiece(storage::Store& store, const Caller& caller,
                                       std::string_view data);

// Refuses files that are too large together, before anything is read.
absl::Status CheckUploadSize(const v1::ImportFilesRequest& request);
absl::Status CheckUploadSize(const v1::UploadedFile& file);

// The file's bytes. Its size has passed CheckUploadSize.
absl::StatusOr<std::string> JoinPieces(storage::Store& store, const Caller& caller,
                                       const v1::UploadedFile& file);

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_UPLOADS_H_
