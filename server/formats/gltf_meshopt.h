#ifndef PEGBAR_SERVER_FORMATS_GLTF_MESHOPT_H_
#define PEGBAR_SERVER_FORMATS_GLTF_MESHOPT_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/formats/budget.h"
#include "server/formats/json.h"

namespace pegbar::formats {

// Unpacks a buffer view. `compression` is its EXT_meshopt_compression object.
absl::StatusOr<std::string> DecodeMeshopt(const Json& compression, std::string_view packed,
                                          Budget& budget);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_GLTF_MESHOPT_H_
