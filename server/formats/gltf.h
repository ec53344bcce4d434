#ifndef PEGBAR_SERVER_FORMATS_GLTF_H_
#define PEGBAR_SERVER_FORMATS_GLTF_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "server/formats/motion_file.h"

namespace pegbar::formats {

// `text` is JSON in UTF-8.
absl::StatusOr<MotionFile> ReadGltf(std::string_view text, const Resources& resources,
                                    const FileOptions& options);

absl::StatusOr<MotionFile> ReadGlb(std::string_view bytes, const Resources& resources,
                                   const FileOptions& options);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_GLTF_H_
