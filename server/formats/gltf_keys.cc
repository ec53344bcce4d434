#include "server/formats/gltf_keys.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "server/formats/frame_rate.h"
#include "server/model/limits.h"

namespace pegbar::formats {
namespace {

enum class Part : uint8_t { kInTangent, kValue, kOutTangent };

// `component` counts in our order, which puts w first.
double NumberOf(const GltfSampler& sampler, size_t key, Part part, size_t component) {
  const bool cubic = sampler.interpolation == v1::INTERPOLATION_BEZIER;
  const size_t element = cubic ? 3 * key + static_cast<size_t>(part) : key;
  return sampler
      .numbers[element * sampler.width + (sampler.is_rotation ? (component + 3) % 4 : component)];
}

// Returns which of the sampler's keys were kept: of those on one frame, only the first and last
// can be seen.
std::vector<size_t> AddFrames(std::span<const float> seconds, const v1::FrameRate& rate,
                              v1::Keys& keys) {
  std::vector<size_t> kept;
  auto& frames = *keys.mutable_frames();
  frames.Reserve(static_cast<int>(seconds.size()));
  for (size_t key = 0; key < seconds.size(); ++key) {
    const int count = frames.size();
    double frame = FrameAt(seconds[key], rate);
    if (count > 0) frame = std::max(frame, frames[count - 1]);  // Snapping must not reorder.
    if (count >= 2 && frames[count - 2] == frame) {
      kept.back() = key;
    } else {
      kept.push_back(key);
      frames.Add(frame);
    }
  }
  return kept;
}

absl::Status AddValues(const GltfSampler& sampler, std::span<const size_t> kept, const Json& place,
                       v1::Keys& keys) {
  keys.mutable_values()->Reserve(static_cast<int>(kept.size() * sampler.width));
  for (const size_t key : kept) {
    const auto value = [&](size_t c) { return NumberOf(sampler, key, Part::kValue, c); };
    double length = 1;
    if (sampler.is_rotation) {
      length = std::hypot(std::hypot(value(0), value(1)), std::hypot(value(2), value(3)));
      if (length == 0) return place.Error("has a rotation of zero length at key ", key, ".");
      // A spline runs through the numbers as they are, and only its result is normalised.
      if (sampler.interpolation == v1::INTERPOLATION_BEZIER) length = 1;
    }
    for (size_t c = 0; c < sampler.width; ++c) {
      keys.add_values(static_cast<float>(value(c) / length));
    }
  }
  return absl::OkStatus();
}

// A Hermite segment is the Bézier segment whose handles reach a third of the way along.
absl::Status AddHandles(const GltfSampler& sampler, std::span<const size_t> kept,
                        const v1::FrameRate& rate, const Json& place, v1::Keys& keys) {
  const double frame_time = static_cast<double>(rate.denominator()) / rate.numerator();
  const int count = keys.frames_size();
  // The outer handles of the end keys shape nothing, and are as long as the inner ones.
  const auto reach = [&](int segment) {
    if (count == 1) return 1.0;
    segment = std::clamp(segment, 0, count - 2);
    return (keys.frames(segment + 1) - keys.frames(segment)) / 3;
  };
  for (const Part part : {Part::kInTangent, Part::kOutTangent}) {
    const bool left = part == Part::kInTangent;
    auto& handles = left ? *keys.mutable_left_handles() : *keys.mutable_right_handles();
    handles.Reserve(2 * keys.values_size());
    for (int i = 0; i < count; ++i) {
      const double frames = left ? -reach(i - 1) : reach(i);
      for (size_t c = 0; c < sampler.width; ++c) {
        const double rise = NumberOf(sampler, kept[i], part, c) * frames * frame_time;
        if (std::abs(rise) > std::numeric_limits<float>::max()) {
          return place.Error("has a tangent that is too large at key ", kept[i], ".");
        }
        handles.Add(static_cast<float>(frames));
        handles.Add(static_cast<float>(rise));
      }
    }
  }
  return absl::OkStatus();
}

absl::Status CheckLimits(const GltfSampler& sampler, const v1::FrameRate& rate, const Json& place) {
  if (sampler.width > model::kMaxComponents) {
    return model::LimitExceeded(place.place(), " has ", sampler.width,
                                " morph weights, and a channel may have at most ",
                                model::kMaxComponents, ".");
  }
  // A column of handles has two numbers for each value, and is indexed by int.
  const size_t most_keys = std::min<size_t>(model::kMaxKeysInChannel,
                                            std::numeric_limits<int>::max() / (2 * sampler.width));
  if (sampler.seconds.size() > most_keys) {
    return model::LimitExceeded(place.place(), " has more than ", most_keys, " keys.");
  }
  for (const float time : {sampler.seconds.front(), sampler.seconds.back()}) {
    if (std::abs(FrameAt(time, rate)) > model::kMaxFrame) {
      return model::LimitExceeded(place.place(), " has a key at ", time, " seconds, beyond frame ±",
                                  model::kMaxFrame, ".");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<FileChannel> ToChannel(const GltfSampler& sampler, const v1::FrameRate& rate,
                                      const Json& place) {
  RETURN_IF_ERROR(CheckLimits(sampler, rate, place));
  const bool cubic = sampler.interpolation == v1::INTERPOLATION_BEZIER;
  FileChannel result;
  result.channel.set_kind(sampler.is_rotation && !cubic ? v1::CHANNEL_KIND_ROTATION
                                                        : v1::CHANNEL_KIND_VECTOR);
  result.channel.set_width(static_cast<int>(sampler.width));

  v1::Keys& keys = result.keys;
  keys.add_interpolations(sampler.interpolation);
  keys.add_left_types(cubic ? v1::HANDLE_TYPE_FREE : v1::HANDLE_TYPE_NONE);
  keys.add_right_types(keys.left_types(0));
  const std::vector<size_t> kept = AddFrames(sampler.seconds, rate, keys);
  RETURN_IF_ERROR(AddValues(sampler, kept, place, keys));
  if (cubic) RETURN_IF_ERROR(AddHandles(sampler, kept, rate, place, keys));
  return result;
}

}  // namespace pegbar::formats
