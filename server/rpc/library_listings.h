#ifndef PEGBAR_SERVER_RPC_LIBRARY_LISTINGS_H_
#define PEGBAR_SERVER_RPC_LIBRARY_LISTINGS_H_

#include "absl/status/statusor.h"
#include "pegbar/v1/library_service.pb.h"
#include "server/library/reader.h"

// The answers of LibraryService that are about libraries, versions and what uses what.

namespace pegbar::rpc {

absl::StatusOr<v1::ListLibrariesResponse> Answer(const library::Reader& reader,
                                                 const v1::ListLibrariesRequest& request);
absl::StatusOr<v1::ListVersionsResponse> Answer(const library::Reader& reader,
                                                const v1::ListVersionsRequest& request);
absl::StatusOr<v1::ListUsersResponse> Answer(const library::Reader& reader,
                                             const v1::ListUsersRequest& request);
absl::StatusOr<v1::ListLinksResponse> Answer(const library::Reader& reader,
                                             const v1::ListLinksRequest& request);
absl::StatusOr<v1::ListOrphansResponse> Answer(const library::Reader& reader,
                                               const v1::ListOrphansRequest& request);
absl::StatusOr<v1::ListTrashResponse> Answer(const library::Reader& reader,
                                             const v1::ListTrashRequest& request);
absl::StatusOr<v1::GetPreviewResponse> Answer(const library::Reader& reader,
                                              const v1::GetPreviewRequest& request);

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_LIBRARY_LISTINGS_H_
