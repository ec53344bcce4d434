#ifndef PEGBAR_SERVER_LIBRARY_SEARCH_ITEMS_H_
#define PEGBAR_SERVER_LIBRARY_SEARCH_ITEMS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "pegbar/v1/search_service.pb.h"
#include "server/model/snapshot.h"
#include "storage/search/item.h"

// A data-block as an item of the store's search. Its key is the id, its facets are v1::Facet's
// numbers, and its summary is a v1::SearchResult. All this is stored, so a change needs a reindex.

namespace pegbar::library {

// The ids of an Animation's skeletons.
inline constexpr uint8_t kSkeletonFacet = 100;

// Positions among an item's numbers. Times are microseconds since 1970.
inline constexpr size_t kSecondsNumber = 0;
inline constexpr size_t kCreateTimeNumber = 1;
inline constexpr size_t kUpdateTimeNumber = 2;

// The values of facets.
std::string FacetValue(v1::DataBlockType type);
std::string FacetValue(v1::VersionStatus status);
std::string FacetValue(v1::MotionKind kind);
std::string FacetValue(const v1::FrameRate& rate);

// Nothing for what no search finds, and for null.
absl::StatusOr<std::optional<storage::Item>> ItemOf(const model::Snapshot& snapshot,
                                                    const model::BlockPtr& block,
                                                    double update_time);

// Without the user count.
absl::StatusOr<v1::SearchResult> ResultOf(const std::string& summary,
                                          const storage::ItemNumbers& numbers);

}  // namespace pegbar::library

#endif  // PEGBAR_SERVER_LIBRARY_SEARCH_ITEMS_H_
