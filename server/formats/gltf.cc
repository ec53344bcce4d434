#include "server/formats/gltf.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "server/formats/gltf_animations.h"
#include "server/formats/gltf_nodes.h"

namespace pegbar::formats {
namespace {

// The starts of the names of extensions that are dealt with, or have no bearing on motion.
constexpr auto kKnownExtensions = std::to_array<std::string_view>(
    {"EXT_mesh_gpu_instancing", "EXT_meshopt_compression", "EXT_texture_", "KHR_animation_pointer",
     "KHR_draco_mesh_compression", "KHR_lights_", "KHR_materials_", "KHR_mesh_quantization",
     "KHR_meshopt_compression", "KHR_texture_"});

struct Chunks {
  std::string_view json;
  std::optional<std::string_view> binary;
};

size_t WordAt(std::string_view bytes, size_t offset) {
  uint32_t word = 0;
  std::memcpy(&word, bytes.data() + offset, sizeof(word));
  return word;
}

absl::StatusOr<Chunks> SplitGlb(std::string_view bytes) {
  constexpr size_t kHeader = 12;
  constexpr size_t kChunkHeader = 8;
  if (bytes.size() < kHeader) return InvalidFile("The GLB file is cut short in its header.");
  if (const size_t version = WordAt(bytes, 4); version != 2) {
    return InvalidFile("The file is GLB version ", version, "; only version 2 can be read.");
  }
  const size_t length = WordAt(bytes, 8);
  if (length > bytes.size()) {
    return InvalidFile("The GLB file is cut short: it has ", bytes.size(), " of its ", length,
                       " bytes.");
  }
  Chunks chunks;
  for (size_t offset = kHeader; offset + kChunkHeader <= length;) {
    const size_t size = WordAt(bytes, offset);
    if (size > length - offset - kChunkHeader) {
      return InvalidFile("The GLB chunk at byte ", offset, " runs past the end of the file.");
    }
    const std::string_view type = bytes.substr(offset + 4, 4);
    const std::string_view data = bytes.substr(offset + kChunkHeader, size);
    if (offset == kHeader && type == "JSON") chunks.json = data;
    if (!chunks.binary && type == std::string_view("BIN\0", 4)) chunks.binary = data;
    offset += kChunkHeader + size;
  }
  if (chunks.json.empty()) return InvalidFile("The GLB file does not start with a JSON chunk.");
  return chunks;
}

absl::Status CheckVersion(const Json& root) {
  if (!root["asset"].present()) {
    return InvalidFile("The file is JSON but not glTF, for it has no \"asset\".");
  }
  ASSIGN_OR_RETURN(const std::string_view version, root["asset"]["version"].String());
  if (version == "2" || version.starts_with("2.")) return absl::OkStatus();
  return InvalidFile("The file is glTF version ", model::Quoted(version),
                     "; only version 2 can be read.");
}

absl::Status WarnOfExtensions(const Json& required, std::vector<std::string>& warnings) {
  ASSIGN_OR_RETURN(const size_t count, required.Size());
  for (size_t i = 0; i < count; ++i) {
    ASSIGN_OR_RETURN(const std::string_view name, required[i].String());
    if (std::ranges::none_of(kKnownExtensions,
                             [&](auto known) { return name.starts_with(known); })) {
      warnings.push_back(model::Text("Ignored the required extension ", model::Quoted(name), "."));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<MotionFile> Read(const Chunks& chunks, const Resources& resources) {
  ASSIGN_OR_RETURN(const Json root, Json::Parse(chunks.json));
  RETURN_IF_ERROR(CheckVersion(root));
  MotionFile file;
  RETURN_IF_ERROR(WarnOfExtensions(root["extensionsRequired"], file.warnings));

  size_t size = chunks.json.size() + chunks.binary.value_or("").size();
  for (const auto& [name, bytes] : resources) size += bytes.size();
  Budget budget(size);
  GltfBuffers buffers(root, chunks.binary, resources, budget);

  const Json nodes = root["nodes"];
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ReadNodeNames(nodes, file.warnings));
  ASSIGN_OR_RETURN(GltfAnimations animations,
                   ReadAnimations(root, names, buffers, budget, file.warnings));
  ASSIGN_OR_RETURN(file.skeleton, ReadNodeTree(nodes, names, animations.moved, file.warnings));
  file.clips = std::move(animations.clips);
  return file;
}

}  // namespace

absl::StatusOr<MotionFile> ReadGltf(std::string_view text, const Resources& resources) {
  return Read({.json = text}, resources);
}

absl::StatusOr<MotionFile> ReadGlb(std::string_view bytes, const Resources& resources) {
  ASSIGN_OR_RETURN(const Chunks chunks, SplitGlb(bytes));
  return Read(chunks, resources);
}

}  // namespace pegbar::formats
