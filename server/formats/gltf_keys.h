#ifndef PEGBAR_SERVER_FORMATS_GLTF_KEYS_H_
#define PEGBAR_SERVER_FORMATS_GLTF_KEYS_H_

#include <cstddef>
#include <span>

#include "absl/status/statusor.h"
#include "server/formats/json.h"
#include "server/formats/motion_file.h"

namespace pegbar::formats {

// The data of a glTF sampler.
struct GltfSampler {
  // Constant, linear, or Bézier for CUBICSPLINE.
  v1::Interpolation interpolation = v1::INTERPOLATION_LINEAR;
  // Never descending.
  std::span<const float> seconds;
  // [key, component], or for CUBICSPLINE [key, (in-tangent, value, out-tangent), component].
  std::span<const float> numbers;
  size_t width = 0;
  // Whether the components are the x, y, z and w of a quaternion.
  bool is_rotation = false;
};

// The same curve as a channel, less its path. Errors name `place`.
absl::StatusOr<FileChannel> ToChannel(const GltfSampler& sampler, const v1::FrameRate& rate,
                                      const Json& place);

}  // namespace pegbar::formats

#endif  // PEGBAR_SERVER_FORMATS_GLTF_KEYS_H_
