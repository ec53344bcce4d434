#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "absl/strings/escaping.h"
#include "nlohmann/json.hpp"
#include "server/formats/export_writer.h"
#include "server/formats/frame_rate.h"
#include "server/formats/glb.h"
#include "server/formats/gltf_model.h"
#include "server/model/path.h"

namespace pegbar::formats {
namespace {

using Kind = Column::Kind;
using model::Text;
using nlohmann::json;

constexpr int kFloat = 5126;
constexpr int kUnsignedByte = 5121;

// What a custom property such as `["/materials/0/alphaCutoff"]` points at, or nothing.
std::string PointerOf(const Column& column) {
  if (!column.path.starts_with("[\"/") || !column.path.ends_with("\"]")) return {};
  std::string pointer = column.path.substr(2, column.path.size() - 4);
  return model::CustomPath(pointer) == column.path ? pointer : std::string();
}

bool IsWeights(const Column& column, std::span<const ExportNode> nodes) {
  return column.node >= 0 && column.path == model::JointPath(nodes[column.node].joint) + ".weights";
}

void SetTransform(const Trs& trs, json& node) {
  for (const char* member : {"matrix", "translation", "rotation", "scale"}) node.erase(member);
  std::array<float, Trs::kNumbers> n{};
  trs.Write(n.data());
  if (!trs.location.isZero(0)) node["translation"] = {n[0], n[1], n[2]};
  if (!trs.rotation.vec().isZero(0)) node["rotation"] = {n[4], n[5], n[6], n[3]};
  if (!trs.scale.isOnes(1e-8)) node["scale"] = {n[7], n[8], n[9]};
}

// A document and its buffer, as clips are added.
class Document {
 public:
  Document(json root, std::string_view binary) : root_(std::move(root)), binary_(binary) {}

  json& root() { return root_; }

  // `places` holds the position of each node in the document.
  void AddClip(const TrackedClip& clip, std::span<const size_t> places) {
    json animation = {{"name", clip.name}};
    animation["extras"][std::string(kRateExtra)] = {clip.rate.numerator(), clip.rate.denominator()};
    for (const auto& [column, track] : clip.tracks) {
      const std::string pointer = PointerOf(column);
      json target;
      if (pointer.empty()) {
        constexpr std::array kPaths = {"translation", "rotation", "scale", "weights"};
        target = {{"node", places[column.node]}, {"path", kPaths[static_cast<int>(column.kind)]}};
      } else {
        target["path"] = "pointer";
        target["extensions"]["KHR_animation_pointer"]["pointer"] = pointer;
        if (!std::exchange(has_pointers_, true))
          root_["extensionsUsed"].push_back("KHR_animation_pointer");
      }
      const bool is_array =
          column.kind == Kind::kOther && (pointer.empty() || pointer.ends_with("/weights"));
      animation["channels"].push_back(
          {{"sampler", animation["samplers"].size()}, {"target", std::move(target)}});
      animation["samplers"].push_back(pointer.ends_with("/visible")
                                          ? AddSwitch(clip, track)
                                          : AddSampler(clip, track, is_array));
    }
    root_["animations"].push_back(std::move(animation));
  }

  absl::StatusOr<std::string> Finish(bool binary) && {
    root_["asset"]["version"] = "2.0";
    root_["asset"]["generator"] = "Pegbar";
    json& buffer = root_["buffers"][0];
    buffer["byteLength"] = binary_.size();
    if (binary) return JoinGlb(root_.dump(), binary_);
    buffer["uri"] = "data:application/octet-stream;base64," + absl::Base64Escape(binary_);
    return root_.dump(1) + "\n";
  }

 private:
  template <typename Number>
  size_t AddAccessor(const std::vector<Number>& numbers, int width) {
    binary_.append((4 - binary_.size() % 4) % 4, '\0');
    const size_t size = numbers.size() * sizeof(Number);
    root_["accessors"].push_back({{"bufferView", root_["bufferViews"].size()},
                                  {"componentType", sizeof(Number) == 1 ? kUnsignedByte : kFloat},
                                  {"count", numbers.size() / width},
                                  {"type", width == 1 ? "SCALAR" : Text("VEC", width)}});
    root_["bufferViews"].push_back(
        {{"buffer", 0}, {"byteOffset", binary_.size()}, {"byteLength", size}});
    binary_.append(reinterpret_cast<const char*>(numbers.data()), size);
    return root_["accessors"].size() - 1;
  }

  size_t AddTimes(const TrackedClip& clip, const Track& track) {
    std::vector<float> seconds;
    seconds.reserve(track.size());
    float earliest = 0;  // Times must rise, and keys next to the first may round onto it.
    for (const double frame : track.frames) {
      seconds.push_back(std::max(static_cast<float>(clip.Seconds(frame)), earliest));
      earliest =
          std::max(std::nextafter(seconds.back(), HUGE_VALF), std::numeric_limits<float>::min());
    }
    const auto [known, is_new] = times_.try_emplace(seconds);
    if (!is_new) return known->second;
    known->second = AddAccessor(seconds, 1);
    root_["accessors"].back()["min"] = {seconds.front()};
    root_["accessors"].back()["max"] = {seconds.back()};
    return known->second;
  }

  json AddSampler(const TrackedClip& clip, const Track& track, bool is_array) {
    const bool cubic = track.shape == Track::Shape::kCubic;
    const double frames_a_second = clip.to_file.Back(clip.frames_a_second());
    std::vector<float> numbers;
    const auto add = [&](const std::vector<float>& from, size_t key, double factor) {
      for (int c = 0; c < track.width; ++c)
        numbers.push_back(static_cast<float>(
            factor * from[key * track.width + (track.is_rotation ? (c + 1) % 4 : c)]));
    };
    for (size_t key = 0; key < track.size(); ++key) {
      if (cubic) add(track.slopes_in, key, frames_a_second);
      add(track.values, key, 1);
      if (cubic) add(track.slopes_out, key, frames_a_second);
    }
    constexpr std::array kShapes = {"STEP", "LINEAR", "CUBICSPLINE"};
    const size_t input = AddTimes(clip, track);
    return {{"input", input},
            {"interpolation", kShapes[static_cast<int>(track.shape)]},
            {"output", AddAccessor(numbers, is_array ? 1 : track.width)}};
  }

  json AddSwitch(const TrackedClip& clip, const Track& track) {
    std::vector<uint8_t> states(track.size());
    // A filter leaves values that are only near 0 and 1.
    for (size_t key = 0; key < track.size(); ++key) states[key] = *track.key(key) >= 0.5F ? 1 : 0;
    const size_t input = AddTimes(clip, track);
    return {{"input", input}, {"interpolation", "STEP"}, {"output", AddAccessor(states, 1)}};
  }

  json root_;
  std::string binary_;
  std::map<std::vector<float>, size_t> times_;
  bool has_pointers_ = false;
};

// Moves the keys onto times that a float holds, apart from each other. A key that makes a step
// never moves later, so that it has been made on its frame.
void RoundTimes(const TrackedClip& clip, Track& track) {
  std::vector<float> seconds(track.size());
  for (size_t i = track.size(); i-- > 0;) {
    const double exact = clip.Seconds(track.frames[i]);
    const bool steps = track.shape == Track::Shape::kStep ||
                       (i > 0 && track.frames[i] - track.frames[i - 1] < 2 * kJumpLead);
    seconds[i] = static_cast<float>(exact);
    if (steps && seconds[i] > exact) seconds[i] = std::nextafter(seconds[i], 0.0F);
    if (i + 1 < track.size())
      seconds[i] = std::min(seconds[i], std::nextafter(seconds[i + 1], 0.0F));
  }
  for (size_t i = 0; i < track.size(); ++i) track.frames[i] = clip.FrameAtSeconds(seconds[i]);
}

class GltfWriter final : public FileWriter {
 public:
  explicit GltfWriter(GltfTarget target) : target_(std::move(target)) {}

  absl::Status Open() {
    if (target_.model.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(model_, OpenModel(target_.model));
    const Json nodes = model_->root["nodes"];
    ASSIGN_OR_RETURN(const size_t count, nodes.Size());
    for (size_t i = 0; i < count; ++i) {
      ASSIGN_OR_RETURN(const std::string_view joint, nodes[i]["extras"][kJointExtra].String());
      model_nodes_[joint] = i;
    }
    return absl::OkStatus();
  }

  Traits traits() const override {
    return {.name = "glTF", .shapes = {.step = true, .cubic = true}};
  }

  std::string WhyNot(const Column& column, std::span<const ExportNode> nodes) const override {
    const std::string pointer = PointerOf(column);
    if (pointer.empty() && !IsWeights(column, nodes)) return "glTF has no place for them";
    if (!model_) return "they belong to a model, and the export is without one";
    const bool fits =
        pointer.empty() ? MorphCount(nodes[column.node].joint) == static_cast<size_t>(column.width)
                        : HasOwner(pointer) && (column.width <= 4 || pointer.ends_with("/weights"));
    return fits ? "" : "the model has nothing that they fit";
  }

  void Round(std::span<const ExportNode> /*nodes*/, TrackedClip& clip,
             std::vector<std::string>& /*warnings*/) const override {
    for (ColumnTrack& each : clip.tracks) RoundTimes(clip, each.track);
  }

  absl::StatusOr<std::string> Write(const TrackedFile& file,
                                    std::vector<std::string>& warnings) const override {
    const auto& [unit, up] = file.space;
    if ((unit != 0 && unit != 1) || (up != v1::UP_AXIS_UNSPECIFIED && up != v1::UP_AXIS_Y))
      warnings.emplace_back(
          "glTF means meters with Y up, which this is not. Give a unit and an up axis to convert "
          "it.");
    try {
      Document document =
          model_ ? Document(model_->root.value(), model_->binary) : Document(json::object(), "");
      ASSIGN_OR_RETURN(const std::vector<size_t> places,
                       model_ ? FindNodes(file.nodes, document.root()) : AddNodes(file.nodes, document.root()));
      for (const TrackedClip& clip : file.clips) document.AddClip(clip, places);
      if (model_) Convert(document.root());
      return std::move(document).Finish(target_.binary);
    } catch (const json::exception&) {
      return InvalidFile("a part of the model's JSON has another type than glTF gives it");
    }
  }

 private:
  size_t MorphCount(const std::string& joint) const {
    const auto node = model_nodes_.find(joint);
    if (node == model_nodes_.end()) return 0;
    const Json meshes = model_->root["meshes"];
    const absl::StatusOr<size_t> mesh =
        model_->root["nodes"][node->second]["mesh"].IndexInto(meshes);
    return mesh.ok() ? meshes[*mesh]["primitives"][size_t{0}]["targets"].Size().value_or(0) : 0;
  }

  // The property itself may have its default, and so be absent.
  bool HasOwner(const std::string& pointer) const {
    try {
      return model_->root.value().contains(json::json_pointer(pointer).parent_pointer());
    } catch (const json::exception&) {
      return false;
    }
  }

  static absl::StatusOr<std::vector<size_t>> AddNodes(std::span<const ExportNode> nodes,
                                                      json& root) {
    std::vector<size_t> places;
    json& list = root["nodes"];
    json scene;
    for (const ExportNode& node : nodes) {
      (node.parent < 0 ? scene["nodes"] : list[node.parent]["children"]).push_back(list.size());
      places.push_back(list.size());
      list.push_back({{"name", node.name}});
      SetTransform(node.rest, list.back());
    }
    root["scenes"].push_back(std::move(scene));
    root["scene"] = 0;
    return places;
  }

  absl::StatusOr<std::vector<size_t>> FindNodes(std::span<const ExportNode> nodes,
                                                json& root) const {
    json& list = root["nodes"];
    std::map<size_t, size_t> parents;
    for (size_t i = 0; i < list.size(); ++i) {
      for (const size_t child : list[i].value("children", std::vector<size_t>()))
        parents[child] = i;
      list[i]["extras"].erase(kJointExtra);
      if (list[i]["extras"].empty()) list[i].erase("extras");
    }
    std::vector<size_t> places;
    for (const ExportNode& node : nodes) {
      const auto found = model_nodes_.find(node.joint);
      const auto parent = found == model_nodes_.end() ? parents.end() : parents.find(found->second);
      if (found == model_nodes_.end() ||
          (parent == parents.end() ? node.parent >= 0
                                   : node.parent < 0 || parent->second != places[node.parent])) {
        return model::InvalidValue(
            "the model does not have ", model::Quoted(node.name),
            " in the same place; export without the model, or only its slot");
      }
      places.push_back(found->second);
      SetTransform(node.rest, list[found->second]);
    }
    return places;
  }

  // Hangs the roots of all scenes from one node that converts them.
  void Convert(json& root) const {
    const auto& [turn, factor] = target_.conversion;
    if (factor == 1 && turn.vec().isZero(0)) return;
    std::set<size_t> roots;
    for (size_t i = 0; i < root["nodes"].size(); ++i) roots.insert(i);
    for (const json& node : root["nodes"]) {
      for (const size_t child : node.value("children", std::vector<size_t>())) roots.erase(child);
    }
    json node = {{"name", "Conversion"}, {"children", roots}};
    SetTransform({.rotation = turn, .scale = Eigen::Vector3d::Constant(factor)}, node);
    root["scenes"] = json::array({{{"nodes", {root["nodes"].size()}}}});
    root["scene"] = 0;
    root["nodes"].push_back(std::move(node));
  }

  const GltfTarget target_;
  std::optional<OpenedModel> model_;
  std::map<std::string_view, size_t> model_nodes_;  // By joint.
};

}  // namespace

absl::StatusOr<std::unique_ptr<FileWriter>> MakeGltfWriter(GltfTarget target) {
  auto writer = std::make_unique<GltfWriter>(std::move(target));
  RETURN_IF_ERROR(writer->Open());
  return writer;
}

}  // namespace pegbar::formats
