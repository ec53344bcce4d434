#ifndef PEGBAR_SERVER_FORMATS_GLTF_ANIMATIONS_H_
#define PEGBAR_SERVER_FORMATS_GLTF_ANIMATIONS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/formats/budget.h"
#include "server/formats/gltf_buffers.h"
#include "server/formats/json.h"
#include "server/formats/motion_file.h"

namespace pegbar::formats {

struct GltfAnimations {
  std::vector<FileClip> clips;
  // For each node, whether any clip has a channel on its transform.
  std::vector<bool> moved;
};

// `names` holds the joint name of each node. `rate` is as in FileOptions.
absl::StatusOr<GltfAnimations> ReadAnimations(const Json& root,
                                              const std::vector<std::string>& names,
                                              const std::optional<v1::FrameRate>& rate,
                                              GltfBuffers& buffers, Budget& budget,
                                              std::vector<std::string>& warnings);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_GLTF_ANIMATIONS_H_
