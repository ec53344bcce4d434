#include "server/formats/gltf_animations.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "server/formats/frame_rate.h"
#include "server/formats/gltf_accessor.h"
#include "server/formats/gltf_keys.h"
#include "server/formats/names.h"
#include "server/model/path.h"

namespace pegbar::formats {
namespace {

// What a channel can drive.
struct Property {
  std::string_view gltf_path;
  std::string_view member;
  // Of its accessor's elements.
  size_t width = 0;

  bool moves_node() const { return width > 1; }
  bool is_rotation() const { return width == 4; }
};

constexpr auto kProperties = std::to_array<Property>({{"translation", "location", 3},
                                                      {"rotation", "rotation_quaternion", 4},
                                                      {"scale", "scale", 3},
                                                      {"weights", "weights", 1}});

// Null if there is none.
const Property* PropertyAt(std::string_view gltf_path) {
  const auto* found = std::ranges::find(kProperties, gltf_path, &Property::gltf_path);
  return found == kProperties.end() ? nullptr : found;
}

struct Timeline {
  std::vector<float> seconds;
  RateSet rates = 0;
};

// A channel whose times are read. Its values wait until the rate is known.
struct Track {
  size_t node = 0;
  // Null for a pointer to anything but a node's transform or weights.
  const Property* property = nullptr;
  std::string path;
  size_t sampler = 0;
  const Timeline* timeline = nullptr;
};

absl::StatusOr<v1::Interpolation> ReadInterpolation(const Json& json) {
  ASSIGN_OR_RETURN(const std::string_view name, json.String("LINEAR"));
  if (name == "STEP") return v1::INTERPOLATION_CONSTANT;
  if (name == "LINEAR") return v1::INTERPOLATION_LINEAR;
  if (name == "CUBICSPLINE") return v1::INTERPOLATION_BEZIER;
  return json.Error("is ", model::Quoted(name), " but must be STEP, LINEAR or CUBICSPLINE.");
}

absl::StatusOr<size_t> WidthOf(const Json& accessor) {
  ASSIGN_OR_RETURN(const std::string_view type, accessor["type"].String());
  for (const size_t width : {2, 3, 4}) {
    if (type == model::Text("VEC", width)) return width;
  }
  return size_t{1};
}

// `extras` may hold anything, so what is no rate is no fault.
std::optional<v1::FrameRate> NotedRate(const Json& animation) {
  const Json noted = animation["extras"][kRateExtra];
  const auto part = [&](size_t index) {
    const size_t count = noted[index].Count().value_or(0);
    return count > INT32_MAX ? 0 : static_cast<int32_t>(count);
  };
  v1::FrameRate rate;
  rate.set_numerator(part(0));
  rate.set_denominator(part(1));
  if (rate.numerator() == 0 || rate.denominator() == 0) return std::nullopt;
  return rate;
}

class AnimationReader {
 public:
  AnimationReader(const Json& root, const std::vector<std::string>& names, GltfBuffers& buffers,
                  Budget& budget)
      : root_(root), names_(names), buffers_(buffers), budget_(budget) {}

  absl::StatusOr<GltfAnimations> Read(const std::optional<v1::FrameRate>& rate,
                                      std::vector<std::string>& warnings) {
    const Json animations = root_["animations"];
    ASSIGN_OR_RETURN(const size_t count, animations.Size());
    RETURN_IF_ERROR(budget_.Spend(count * sizeof(FileClip), animations));
    std::vector<std::vector<Track>> tracks(count);
    std::vector<RateSet> fitting(count, kAllRates);
    for (size_t i = 0; i < count; ++i) {
      ASSIGN_OR_RETURN(tracks[i], ReadTracks(animations[i]));
      for (const Track& track : tracks[i]) fitting[i] &= track.timeline->rates;
    }

    const std::vector<v1::FrameRate> rates = ChooseRates(fitting);
    GltfAnimations result{.moved = std::vector<bool>(names_.size())};
    for (size_t i = 0; i < count; ++i) {
      const Json animation = animations[i];
      ASSIGN_OR_RETURN(const std::string_view name, animation["name"].String(""));
      FileClip clip{.name = CleanName(name),
                    .rate = NotedRate(animation).value_or(rate.value_or(rates[i]))};
      for (const Track& track : tracks[i]) {
        ASSIGN_OR_RETURN(FileChannel channel,
                         ReadChannel(track, animation["samplers"][track.sampler], clip.rate));
        clip.channels.push_back(std::move(channel));
        if (track.property && track.property->moves_node()) result.moved[track.node] = true;
      }
      result.clips.push_back(std::move(clip));
    }

    if (count == 0)
      warnings.emplace_back("The file has no animation, so only its nodes were read.");
    for (const auto& [why, channels] : left_out_) {
      warnings.push_back(model::Text("Left out ", Counted(channels, "channel"), " ", why, "."));
    }
    return result;
  }

 private:
  absl::StatusOr<std::vector<Track>> ReadTracks(const Json& animation) {
    const Json channels = animation["channels"];
    ASSIGN_OR_RETURN(const size_t count, channels.Size());
    std::vector<Track> tracks;
    std::map<std::string, size_t> positions;
    for (size_t i = 0; i < count; ++i) {
      ASSIGN_OR_RETURN(const std::optional<Track> track,
                       ReadTrack(channels[i], animation["samplers"]));
      if (!track) continue;
      const auto [at, added] = positions.try_emplace(track->path, tracks.size());
      if (added) {
        tracks.push_back(*track);
      } else {
        tracks[at->second] = *track;
        ++left_out_["with the same target as a later one"];
      }
    }
    return tracks;
  }

  std::optional<Track> LeaveOut(std::string_view why) {
    ++left_out_[why];
    return std::nullopt;
  }

  absl::StatusOr<std::optional<Track>> ReadTrack(const Json& channel, const Json& samplers) {
    const Json target = channel["target"];
    ASSIGN_OR_RETURN(const std::string_view path, target["path"].String());
    Track track;
    if (path == "pointer") {
      const Json pointer = target["extensions"]["KHR_animation_pointer"]["pointer"];
      ASSIGN_OR_RETURN(track, FollowPointer(pointer));
      if (!track.property && track.path.empty()) return LeaveOut("with no usable pointer");
    } else {
      if (!target["node"].present()) return LeaveOut("without a node");
      track.property = PropertyAt(path);
      if (!track.property) return LeaveOut("with an unknown target path");
      ASSIGN_OR_RETURN(track.node, target["node"].IndexInto(root_["nodes"]));
    }
    if (track.property)
      track.path = model::Text(model::JointPath(names_[track.node]), ".", track.property->member);
    RETURN_IF_ERROR(budget_.Spend(3 * track.path.size(), channel));
    ASSIGN_OR_RETURN(track.sampler, channel["sampler"].IndexInto(samplers));
    ASSIGN_OR_RETURN(track.timeline, GetTimeline(samplers[track.sampler]["input"]));
    return std::optional(track);
  }

  // The track has a property only if the pointer is like "/nodes/3/rotation". Any other is a
  // custom property of its own name.
  absl::StatusOr<Track> FollowPointer(const Json& pointer) const {
    ASSIGN_OR_RETURN(const std::string_view text, pointer.String(""));
    const std::vector<std::string> steps =
        absl::StrSplit(model::Piece(text), absl::MaxSplits('/', 3));
    Track track;
    if (text.starts_with('/') && CleanName(text) == text) track.path = model::CustomPath(text);
    if (steps.size() != 4 || !steps[0].empty() || steps[1] != "nodes") return track;
    if (!absl::SimpleAtoi(steps[2], &track.node) || track.node >= names_.size()) {
      return pointer.Error("is ", model::Quoted(text), ", but there is no such node.");
    }
    track.property = PropertyAt(steps[3]);
    return track;
  }

  absl::StatusOr<const Timeline*> GetTimeline(const Json& input) {
    ASSIGN_OR_RETURN(const size_t index, input.IndexInto(root_["accessors"]));
    if (const auto found = timelines_.find(index); found != timelines_.end()) return &found->second;

    const Json accessor = root_["accessors"][index];
    ASSIGN_OR_RETURN(std::vector<float> seconds, ReadAccessor(accessor, 1, buffers_, budget_));
    if (const auto fall = std::ranges::is_sorted_until(seconds); fall != seconds.end()) {
      return accessor.Error("has key times that descend, from ", fall[-1], " to ", *fall,
                            " at element ", fall - seconds.begin(), ".");
    }
    // For the search among rates, which takes far longer than the reading.
    RETURN_IF_ERROR(budget_.Spend(seconds.size() * sizeof(double), accessor));
    const RateSet rates = RatesThatFit(seconds);
    return &(timelines_[index] = {std::move(seconds), rates});
  }

  absl::StatusOr<FileChannel> ReadChannel(const Track& track, const Json& json,
                                          const v1::FrameRate& rate) {
    GltfSampler sampler{.seconds = track.timeline->seconds,
                        .is_rotation = track.property && track.property->is_rotation()};
    ASSIGN_OR_RETURN(sampler.interpolation, ReadInterpolation(json["interpolation"]));
    ASSIGN_OR_RETURN(const size_t output, json["output"].IndexInto(root_["accessors"]));
    const Json accessor = root_["accessors"][output];
    ASSIGN_OR_RETURN(const size_t width, track.property ? track.property->width : WidthOf(accessor));
    ASSIGN_OR_RETURN(const std::vector<float> numbers,
                     ReadAccessor(accessor, width, buffers_, budget_));
    sampler.numbers = numbers;

    const size_t keys = sampler.seconds.size();
    const bool cubic = sampler.interpolation == v1::INTERPOLATION_BEZIER;
    const size_t elements = cubic ? 3 * keys : keys;
    // Scalars may be an array, as morph weights are.
    sampler.width = width == 1 ? numbers.size() / elements : width;
    if (numbers.size() != elements * sampler.width) {
      return json.Error("has ", Counted(numbers.size() / width, "output"), " for ",
                        Counted(keys, "key"), ", but needs ", width == 1 ? "a multiple of " : "",
                        elements, ".");
    }

    // The accessor has paid for the values, which take its place.
    const size_t handle_bytes = cubic ? 4 * keys * sampler.width * sizeof(float) : 0;
    RETURN_IF_ERROR(
        budget_.Spend(sizeof(FileChannel) + keys * sizeof(double) + handle_bytes, json));
    ASSIGN_OR_RETURN(FileChannel channel, ToChannel(sampler, rate, json));
    channel.channel.set_path(track.path);
    return channel;
  }

  const Json& root_;
  const std::vector<std::string>& names_;
  GltfBuffers& buffers_;
  Budget& budget_;
  // By accessor.
  std::map<size_t, Timeline> timelines_;
  // Counts of channels, by reason.
  std::map<std::string_view, size_t> left_out_;
};

}  // namespace

absl::StatusOr<GltfAnimations> ReadAnimations(const Json& root,
                                              const std::vector<std::string>& names,
                                              const std::optional<v1::FrameRate>& rate,
                                              GltfBuffers& buffers, Budget& budget,
                                              std::vector<std::string>& warnings) {
  return AnimationReader(root, names, buffers, budget).Read(rate, warnings);
}

}  // namespace pegbar::formats
