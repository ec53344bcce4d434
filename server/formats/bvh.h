#ifndef PEGBAR_SERVER_FORMATS_BVH_H_
#define PEGBAR_SERVER_FORMATS_BVH_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "server/formats/motion_file.h"

namespace pegbar::formats {

// Both take UTF-8.
bool StartsLikeBvh(std::string_view text);
absl::StatusOr<MotionFile> ReadBvh(std::string_view text);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_BVH_H_
