#include "server/formats/gltf_model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "absl/strings/escaping.h"
#include "nlohmann/json.hpp"
#include "server/formats/glb.h"
#include "server/model/info.h"

namespace pegbar::formats {
namespace {

using nlohmann::json;

// The starts of their names.
constexpr auto kKnownExtensions = std::to_array<std::string_view>(
    {"EXT_mesh_gpu_instancing", "EXT_meshopt_compression", "EXT_texture_", "KHR_animation_pointer",
     "KHR_draco_mesh_compression", "KHR_lights_", "KHR_materials_", "KHR_mesh_quantization",
     "KHR_meshopt_compression", "KHR_node_", "KHR_texture_", "KHR_xmp"});
constexpr std::array kCompressions = {"EXT_meshopt_compression", "KHR_meshopt_compression"};

// One pixel, as a PNG in Base64.
constexpr const char* kWhiteImage =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4//8/AAX+Av4N70a4AAAAAElFTkSuQmCC";

// The library copies and writes by recursion.
absl::Status CheckDepth(const json& root) {
  constexpr size_t kMaxDepth = 64;
  std::vector<std::pair<const json*, size_t>> pending = {{&root, 0}};
  while (!pending.empty()) {
    const auto [value, depth] = pending.back();
    pending.pop_back();
    if (depth > kMaxDepth) return InvalidFile("the JSON is nested over ", kMaxDepth, " deep.");
    for (const json& child : *value) {
      if (child.is_structured()) pending.emplace_back(&child, depth + 1);
    }
  }
  return absl::OkStatus();
}

// Adds the values at a path, in which "*" stands for every element or member.
void Collect(json& value, std::string_view path, std::vector<json*>& found) {
  if (path.empty()) return found.push_back(&value);
  const std::string_view step = path.substr(0, path.find('/'));
  path.remove_prefix(std::min(step.size() + 1, path.size()));
  if (step == "*" && value.is_structured()) {
    for (json& child : value) Collect(child, path, found);
  } else if (const auto member = value.find(step); member != value.end()) {
    Collect(*member, path, found);
  }
}

class ModelPacker {
 public:
  ModelPacker(const Json& root, GltfBuffers& buffers, Budget& budget)
      : root_(root), document_(root.value()), buffers_(buffers), budget_(budget) {}

  absl::StatusOr<std::string> Pack(const std::vector<std::string>& names,
                                   std::vector<std::string>& warnings) {
    document_.erase("animations");
    Withdraw("KHR_animation_pointer");
    for (size_t i = 0; i < names.size(); ++i) {
      json& extras = document_["nodes"][i]["extras"];
      if (!extras.is_object()) extras = json::object();
      extras[kJointExtra] = names[i];
    }
    RETURN_IF_ERROR(KeepUsed("accessors",
                             {"meshes/*/primitives/*/attributes/*", "meshes/*/primitives/*/indices",
                              "meshes/*/primitives/*/targets/*/*", "skins/*/inverseBindMatrices",
                              "nodes/*/extensions/EXT_mesh_gpu_instancing/attributes/*"})
                        .status());
    ASSIGN_OR_RETURN(
        const std::vector<size_t> views,
        KeepUsed(
            "bufferViews",
            {"accessors/*/bufferView", "accessors/*/sparse/*/bufferView", "images/*/bufferView",
             "meshes/*/primitives/*/extensions/KHR_draco_mesh_compression/bufferView"}));
    for (size_t i = 0; i < views.size(); ++i)
      RETURN_IF_ERROR(CopyView(root_["bufferViews"][views[i]], document_["bufferViews"][i]));
    ASSIGN_OR_RETURN(const size_t images, root_["images"].Size());
    for (size_t i = 0; i < images; ++i)
      RETURN_IF_ERROR(EmbedImage(root_["images"][i]["uri"], document_["images"][i], warnings));
    WriteBuffers();
    return JoinGlb(document_.dump(), binary_);
  }

 private:
  void Withdraw(std::string_view extension) {
    for (const char* list : {"extensionsUsed", "extensionsRequired"}) {
      if (!document_.contains(list)) continue;
      std::erase(document_[list].get_ref<json::array_t&>(), json(extension));
      if (document_[list].empty()) document_.erase(list);
    }
  }

  // Drops the items of a list that nothing refers to, and returns the old positions of the rest. An
  // unknown extension may refer to any.
  absl::StatusOr<std::vector<size_t>> KeepUsed(const char* list,
                                               std::initializer_list<std::string_view> paths) {
    ASSIGN_OR_RETURN(const size_t count, root_[list].Size());
    std::vector<json*> references;
    for (const std::string_view path : paths) Collect(document_, path, references);
    const bool all_known = std::ranges::all_of(
        document_.value("extensionsUsed", std::vector<std::string>()), IsKnownExtension);
    std::vector<bool> used(count, !all_known);
    for (const json* reference : references) {
      // glTF lets a whole number be written as 1.0.
      const double index = reference->is_number() ? reference->get<double>() : -1;
      if (index < 0 || index >= static_cast<double>(count) || index != std::floor(index))
        return InvalidFile("a mesh, skin or image names something that is not among the ", list,
                           ".");
      used[reference->get<size_t>()] = true;
    }
    std::vector<size_t> kept;
    json items = json::array();
    for (size_t i = 0; i < count; ++i) {
      if (!used[i]) continue;
      kept.push_back(i);
      items.push_back(std::move(document_[list][i]));
    }
    for (json* reference : references)
      *reference = std::ranges::lower_bound(kept, reference->get<size_t>()) - kept.begin();
    document_[list] = std::move(items);
    if (kept.empty()) document_.erase(list);
    return kept;
  }

  absl::Status Append(std::string_view bytes, const Json& place, json& range) {
    RETURN_IF_ERROR(budget_.Spend(bytes.size(), place));
    range["buffer"] = 0;
    range["byteOffset"] = binary_.size();
    range["byteLength"] = bytes.size();
    binary_.append(bytes).append((4 - bytes.size() % 4) % 4, '\0');
    return absl::OkStatus();
  }

  absl::Status CopyView(const Json& source, json& view) {
    for (const char* compression : kCompressions) {
      const Json packed = source["extensions"][compression];
      if (!packed.present()) continue;
      ASSIGN_OR_RETURN(const std::string_view bytes, buffers_.Slice(packed));
      ASSIGN_OR_RETURN(const size_t length, source["byteLength"].Count());
      compression_ = compression;
      view["buffer"] = 1;
      view["byteOffset"] = unpacked_size_;
      unpacked_size_ += (length + 3) / 4 * 4;
      return Append(bytes, packed, view["extensions"][compression]);
    }
    ASSIGN_OR_RETURN(const std::string_view bytes, buffers_.Slice(source));
    return Append(bytes, source, view);
  }

  absl::Status EmbedImage(const Json& uri, json& image, std::vector<std::string>& warnings) {
    if (!uri.present()) return absl::OkStatus();
    absl::StatusOr<std::string_view> bytes = buffers_.Resolve(uri);
    std::string white;
    if (!bytes.ok() || bytes->empty()) {
      ASSIGN_OR_RETURN(const std::string_view name, uri.String());
      warnings.push_back(model::Text("The image ", model::Quoted(name),
                                     " did not come with the file, so it is white in the model."));
      absl::Base64Unescape(kWhiteImage, &white);
      bytes = white;
    }
    const std::string_view type =
        bytes->starts_with("\xABKTX 20") ? "image/ktx2" : model::MediaTypeOf(*bytes);
    if (!type.empty() || !image.contains("mimeType"))
      image["mimeType"] = type.empty() ? "application/octet-stream" : type;
    image.erase("uri");
    json& views = document_["bufferViews"];
    image["bufferView"] = views.size();
    return Append(*bytes, uri, views.emplace_back());
  }

  // What is compressed unpacks into a second buffer, which has no bytes.
  void WriteBuffers() {
    document_.erase("buffers");
    for (const char* compression : kCompressions) Withdraw(compression);
    if (binary_.empty()) return;
    document_["buffers"][0]["byteLength"] = binary_.size();
    if (compression_.empty()) return;
    document_["buffers"][1]["byteLength"] = unpacked_size_;
    document_["buffers"][1]["extensions"][compression_]["fallback"] = true;
    document_["extensionsUsed"].push_back(compression_);
    document_["extensionsRequired"].push_back(compression_);
  }

  const Json& root_;
  json document_;
  GltfBuffers& buffers_;
  Budget& budget_;
  std::string binary_;
  std::string compression_;
  size_t unpacked_size_ = 0;
};

}  // namespace

bool IsKnownExtension(std::string_view name) {
  return std::ranges::any_of(kKnownExtensions, [&](auto known) { return name.starts_with(known); });
}

absl::StatusOr<std::string> PackModel(const Json& root, const std::vector<std::string>& names,
                                      GltfBuffers& buffers, Budget& budget,
                                      std::vector<std::string>& warnings) {
  if (!root["meshes"].present() && !root["cameras"].present() && !root["materials"].present() &&
      !root["extensions"]["KHR_lights_punctual"].present()) {
    return "";
  }
  RETURN_IF_ERROR(CheckDepth(root.value()));
  try {
    return ModelPacker(root, buffers, budget).Pack(names, warnings);
  } catch (const json::exception&) {
    return InvalidFile("a part of its JSON has another type than glTF gives it.");
  }
}

absl::StatusOr<OpenedModel> OpenModel(std::string_view glb) {
  ASSIGN_OR_RETURN(const GlbChunks chunks, SplitGlb(glb));
  ASSIGN_OR_RETURN(const Json root, Json::Parse(chunks.json));
  RETURN_IF_ERROR(CheckDepth(root.value()));
  for (const char* list : {"buffers", "images"}) {
    ASSIGN_OR_RETURN(const size_t count, root[list].Size());
    for (size_t i = 0; i < count; ++i) {
      if (const Json uri = root[list][i]["uri"]; uri.present())
        return uri.Error("must not be set.");
    }
  }
  return OpenedModel{root, chunks.binary.value_or("")};
}

}  // namespace pegbar::formats
