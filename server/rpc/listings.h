#ifndef PEGBAR_SERVER_RPC_LISTINGS_H_
#define PEGBAR_SERVER_RPC_LISTINGS_H_

#include "absl/status/statusor.h"
#include "pegbar/v1/animation_service.pb.h"
#include "pegbar/v1/library_service.pb.h"
#include "server/library/reader.h"

// The answers of LibraryService and AnimationService.

namespace pegbar::rpc {

using library::Reader;

absl::StatusOr<v1::GetDataBlockResponse> Answer(const Reader& reader,
                                                const v1::GetDataBlockRequest& request);
absl::StatusOr<v1::ListDataBlocksResponse> Answer(const Reader& reader,
                                                  const v1::ListDataBlocksRequest& request);
absl::StatusOr<v1::ListJointsResponse> Answer(const Reader& reader,
                                              const v1::ListJointsRequest& request);
absl::StatusOr<v1::ListSlotsResponse> Answer(const Reader& reader,
                                             const v1::ListSlotsRequest& request);
absl::StatusOr<v1::ListLayersResponse> Answer(const Reader& reader,
                                              const v1::ListLayersRequest& request);
absl::StatusOr<v1::ListStripsResponse> Answer(const Reader& reader,
                                              const v1::ListStripsRequest& request);
absl::StatusOr<v1::ListChannelsResponse> Answer(const Reader& reader,
                                                const v1::ListChannelsRequest& request);
absl::StatusOr<v1::ListChannelSetsResponse> Answer(const Reader& reader,
                                                   const v1::ListChannelSetsRequest& request);
absl::StatusOr<v1::GetBindingResponse> Answer(const Reader& reader,
                                              const v1::GetBindingRequest& request);
absl::StatusOr<v1::ListNamedRangesResponse> Answer(const Reader& reader,
                                                   const v1::ListNamedRangesRequest& request);
absl::StatusOr<v1::ListEventsResponse> Answer(const Reader& reader,
                                              const v1::ListEventsRequest& request);
absl::StatusOr<v1::ListKeysResponse> Answer(const Reader& reader,
                                            const v1::ListKeysRequest& request);

}  // namespace pegbar::rpc

#endif  // PEGBAR_SERVER_RPC_LISTINGS_H_
