#include "server/formats/gltf.h"

#include <utility>

#include "server/formats/glb.h"
#include "server/formats/gltf_animations.h"
#include "server/formats/gltf_model.h"
#include "server/formats/gltf_nodes.h"

namespace pegbar::formats {
namespace {

absl::Status CheckVersion(const Json& root) {
  if (!root["asset"].present()) {
    return InvalidFile("The file is JSON but not glTF, for it has no \"asset\".");
  }
  ASSIGN_OR_RETURN(const std::string_view version, root["asset"]["version"].String());
  if (version != "2" && !version.starts_with("2.")) {
    return InvalidFile("The file is glTF version ", model::Quoted(version),
                       "; only version 2 can be read.");
  }
  // A later minor version can be read as 2.0, unless the file says otherwise.
  ASSIGN_OR_RETURN(const std::string_view least, root["asset"]["minVersion"].String("2.0"));
  if (least == "2" || least == "2.0" || least.starts_with("1.")) return absl::OkStatus();
  return InvalidFile("The file's minVersion asks for a reader of glTF ", model::Quoted(least),
                     ", and this one reads 2.0.");
}

absl::Status WarnOfExtensions(const Json& required, std::vector<std::string>& warnings) {
  ASSIGN_OR_RETURN(const size_t count, required.Size());
  for (size_t i = 0; i < count; ++i) {
    ASSIGN_OR_RETURN(const std::string_view name, required[i].String());
    if (!IsKnownExtension(name)) {
      warnings.push_back(model::Text("Ignored the required extension ", model::Quoted(name), "."));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<MotionFile> Read(const GlbChunks& chunks, const Resources& resources,
                                const FileOptions& options) {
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
                   ReadAnimations(root, names, options.rate, buffers, budget, file.warnings));
  ASSIGN_OR_RETURN(file.skeleton, ReadNodeTree(nodes, names, animations.moved, file.warnings));
  file.clips = std::move(animations.clips);
  if (options.without_model) return file;
  absl::StatusOr<std::string> packed = PackModel(root, names, buffers, budget, file.warnings);
  if (packed.ok()) {
    file.model = *std::move(packed);
  } else {
    file.warnings.push_back(
        model::Text("The model was not kept: ", std::string(packed.status().message())));
  }
  return file;
}

}  // namespace

absl::StatusOr<MotionFile> ReadGltf(std::string_view text, const Resources& resources,
                                    const FileOptions& options) {
  return Read({.json = text}, resources, options);
}

absl::StatusOr<MotionFile> ReadGlb(std::string_view bytes, const Resources& resources,
                                   const FileOptions& options) {
  ASSIGN_OR_RETURN(const GlbChunks chunks, SplitGlb(bytes));
  return Read(chunks, resources, options);
}

}  // namespace pegbar::formats
