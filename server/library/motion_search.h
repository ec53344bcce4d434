#ifndef PEGBAR_SERVER_LIBRARY_MOTION_SEARCH_H_
#define PEGBAR_SERVER_LIBRARY_MOTION_SEARCH_H_

#include "absl/status/statusor.h"
#include "pegbar/v1/search_service.pb.h"
#include "server/library/library.h"

namespace pegbar::library {

// SearchService.SearchMotion. Thread-safe.
absl::StatusOr<v1::SearchMotionResponse> SearchMotion(const Reader& reader,
                                                      const v1::SearchMotionRequest& request);

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_MOTION_SEARCH_H_
