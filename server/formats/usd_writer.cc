#include <algorithm>
#include <map>

#include "absl/strings/strip.h"
#include "server/formats/export_writer.h"
#include "server/formats/usda_text.h"
#include "server/model/address.h"
#include "server/model/cancellation.h"

namespace pegbar::formats {
namespace {

using Kind = Column::Kind;
using model::Text;

// What came from USD or Alembic is called by its path.
std::string PrimName(std::string_view name) {
  return UsdIdentifier(name.substr(name.rfind('/') + 1));
}

// Whether `name` is `original`, or its last part if that is a path.
bool KeepsName(std::string_view original, std::string_view name) {
  return original.substr(original.rfind('/') + 1) == name;
}

// Of a Camera. All but the last two are lengths.
constexpr auto kCameraAttributes = std::to_array<std::string_view>(
    {"clippingRange", "focalLength", "focusDistance", "horizontalAperture",
     "horizontalApertureOffset", "verticalAperture", "verticalApertureOffset", "exposure",
     "fStop"});

// Alembic's cameras have some of the same names, in other units, and always a squeeze.
bool IsUsdCamera(std::span<const ColumnTrack* const> properties) {
  const auto of_camera = [](const ColumnTrack* each) { return each->column.of_camera; };
  const auto squeeze = [](const ColumnTrack* each) {
    return each->column.path == "lensSqueezeRatio";
  };
  return std::ranges::any_of(properties, of_camera) && std::ranges::none_of(properties, squeeze);
}

// One of the three parts of a transform.
struct Member {
  const Track* NodeTracks::* track;
  int offset;
  int width;
  const char* op;
  const char* array;
};
constexpr std::array<Member, 3> kMembers = {
    {{&NodeTracks::location, 0, 3, "float3 xformOp:translate", "float3[] translations"},
     {&NodeTracks::rotation, Trs::kRotationAt, 4, "quatf xformOp:orient", "quatf[] rotations"},
     {&NodeTracks::scale, Trs::kScaleAt, 3, "float3 xformOp:scale", "half3[] scales"}}};

// One file's prims. A slot is an Xform, or with a skeleton a SkelRoot.
class UsdLayer {
 public:
  UsdLayer(const TrackedFile& file, std::vector<std::string>& warnings)
      : file_(file),
        nodes_(file.nodes),
        clip_(file.clips.front()),
        warnings_(warnings),
        tracks_(TracksByNode(clip_, nodes_.size())) {}

  absl::StatusOr<std::string> Write() && {
    std::vector<size_t> roots;
    for (size_t i = 0; i < nodes_.size(); ++i) {
      const auto [prim, is_new] = prims_.try_emplace(nodes_[i].slot);
      prim->second.nodes.push_back(i);
      if (is_new)
        (nodes_[i].parent < 0 ? roots : prims_[nodes_[nodes_[i].parent].slot].children)
            .push_back(prim->first);
    }
    for (const ColumnTrack& each : clip_.tracks) {
      if (each.column.kind != Kind::kOther) continue;
      prims_[each.column.node < 0 ? roots.front() : nodes_[each.column.node].slot]
          .properties.push_back(&each);
    }
    WriteHeader(PrimName(LabelOf(prims_[roots.front()])));
    RETURN_IF_ERROR(WritePrims(roots, ""));
    if (!renamed_.empty())
      warnings_.push_back(Text(
          "These have _ for what USD does not allow in a name: ", model::ListNames(renamed_), "."));
    return std::move(out_.text());
  }

 private:
  struct Prim {
    std::vector<size_t> nodes;
    std::vector<size_t> children;
    std::vector<const ColumnTrack*> properties;
  };

  // The slot of a stage's joints is called by its prim and a colon.
  std::string LabelOf(const Prim& prim) const {
    const std::string& label = nodes_[prim.nodes.front()].slot_label;
    return label == "Slot" ? clip_.name : std::string(absl::StripSuffix(label, ":"));
  }

  static std::string Number(double number) {
    std::string text;
    AppendNumber(number, text);
    return text;
  }

  void WriteHeader(const std::string& default_prim) {
    out_.Line("#usda 1.0");
    out_.Open("(");
    out_.Line("defaultPrim = ", UsdLiteral(default_prim));
    out_.Line("startTimeCode = ", Number(clip_.FileFrame(clip_.start)));
    out_.Line("endTimeCode = ", Number(clip_.FileFrame(clip_.end)));
    out_.Line("framesPerSecond = ", Number(clip_.frames_a_second()));
    out_.Line("timeCodesPerSecond = ", Number(clip_.frames_a_second()));
    const auto& [unit, up] = file_.space;
    if (unit != 0) out_.Line("metersPerUnit = ", Number(unit));
    if (up == v1::UP_AXIS_Y || up == v1::UP_AXIS_Z)
      out_.Line("upAxis = ", up == v1::UP_AXIS_Y ? "\"Y\"" : "\"Z\"");
    if (unit == 0) warnings_.emplace_back("The unit is not known, and USD then means centimeters.");
    if (up == v1::UP_AXIS_X)
      warnings_.emplace_back("USD cannot say that X is up; export with Y or Z up.");
    out_.Close(")\n");
  }

  // `append` adds the value on a frame to the text.
  template <typename Append>
  absl::Status WriteSamples(const std::string& attribute, std::span<const double> frames,
                            const Append& append) {
    constexpr size_t kMaxBytes = size_t{2} << 30;
    out_.Open(attribute + ".timeSamples = {");
    for (const double frame : frames) {
      RETURN_IF_ERROR(model::CheckCancelled());
      if (out_.text().size() > kMaxBytes)
        return model::LimitExceeded(
            "the file would be over 2 GiB; export a shorter range, or at a rate");
      AppendNumber(clip_.FileFrame(frame), out_.StartLine());
      out_.text() += ": ";
      append(frame);
      out_.text() += ",\n";
    }
    out_.Close();
    return absl::OkStatus();
  }

  void AppendMember(size_t node, const Member& member, double frame) {
    std::array<float, Trs::kNumbers> numbers{};
    nodes_[node].rest.Write(numbers.data());
    if (const Track* track = tracks_[node].*member.track)
      track->ValueAt(frame, &numbers[member.offset]);
    AppendTuple(&numbers[member.offset], member.width, out_.text());
  }

  absl::Status WritePrims(const std::vector<size_t>& slots, const std::string& parent,
                          std::set<std::string> taken = {}) {
    for (const size_t slot : slots) {
      const Prim& prim = prims_[slot];
      const bool skeleton = !nodes_[prim.nodes.front()].joint.empty();
      const std::string name = TakeName(PrimName(LabelOf(prim)), taken);
      if (!KeepsName(LabelOf(prim), name)) renamed_.push_back(LabelOf(prim));
      const std::string path = Text(parent, "/", name);
      const bool camera = IsUsdCamera(prim.properties);
      out_.OpenPrim(Text("def ",
                         skeleton ? "SkelRoot "
                         : camera ? "Camera "
                                  : "Xform ",
                         UsdLiteral(name)));
      RETURN_IF_ERROR(WriteProperties(prim, camera));
      RETURN_IF_ERROR(skeleton ? WriteSkeleton(prim.nodes, path)
                               : WriteTransform(prim.nodes.front()));
      RETURN_IF_ERROR(
          WritePrims(prim.children, path,
                     skeleton ? std::set<std::string>{"Skeleton"} : std::set<std::string>{}));
      out_.Close();
    }
    return absl::OkStatus();
  }

  absl::Status WriteVisibility(const Track& hidden) {
    return WriteSamples("token visibility", hidden.frames, [&](double frame) {
      float value = 0;
      hidden.ValueAt(frame, &value);
      out_.text() += value < 0.5 ? R"("inherited")" : R"("invisible")";
    });
  }

  absl::Status WriteProperties(const Prim& prim, bool camera) {
    std::set<std::string> taken;
    for (const ColumnTrack* each : prim.properties) {
      const Column& column = each->column;
      if (column.path == "hide_render" && column.width == 1 && column.node >= 0 &&
          !column.of_camera) {
        RETURN_IF_ERROR(WriteVisibility(each->track));
        continue;
      }
      const auto* known = std::ranges::find(kCameraAttributes, column.path);
      const bool is_known = camera && column.of_camera && known != kCameraAttributes.end() &&
                            column.width == (known == kCameraAttributes.begin() ? 2 : 1);
      const double factor = is_known && known < kCameraAttributes.end() - 2 ? file_.factor : 1;
      const std::string attribute =
          is_known
              ? Text(column.width == 1 ? "float " : "float2 ", column.path)
              : Text(column.width == 1 ? "float" : "float[]", " userProperties:",
                     TakeName(UsdIdentifier(column.node < 0 ? column.name : column.path), taken));
      std::vector<float> numbers(column.width);
      RETURN_IF_ERROR(WriteSamples(attribute, each->track.frames, [&](double frame) {
        each->track.ValueAt(frame, numbers.data());
        for (float& number : numbers) number = static_cast<float>(number * factor);
        if (column.width == 1) return AppendNumber(numbers[0], out_.text());
        AppendTuple(numbers.data(), column.width, out_.text(), is_known ? "()" : "[]");
      }));
    }
    return absl::OkStatus();
  }

  absl::Status WriteTransform(size_t node) {
    for (const Member& member : kMembers) {
      const auto append = [&](double frame) { AppendMember(node, member, frame); };
      out_.StartLine().append(member.op).append(" = ");
      append(clip_.start);
      out_.text() += '\n';
      if (const Track* track = tracks_[node].*member.track)
        RETURN_IF_ERROR(WriteSamples(member.op, track->frames, append));
    }
    out_.Line(
        R"(uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:orient", "xformOp:scale"])");
    return absl::OkStatus();
  }

  absl::Status WriteSkeleton(const std::vector<size_t>& joints, const std::string& root) {
    struct Placed {
      std::string path;
      Eigen::AffineCompact3d world = Eigen::AffineCompact3d::Identity();
      std::set<std::string> children;
    };
    std::map<int, Placed> placed;
    std::vector<std::string> paths, names, binds, rests,
        moving_paths;  // NOLINT(readability-isolate-declaration)
    std::vector<size_t> moving;
    for (const size_t joint : joints) {
      const ExportNode& node = nodes_[joint];
      Placed& parent = placed[node.parent];
      const std::string name = TakeName(PrimName(node.joint), parent.children);
      if (!KeepsName(node.joint, name)) renamed_.push_back(node.name);
      const Placed& own = placed[static_cast<int>(joint)] = {
          Text(parent.path, parent.path.empty() ? "" : "/", name),
          parent.world * node.rest.Matrix()};
      constexpr size_t kLongestPath = 16'384;
      if (own.path.size() > kLongestPath)
        return model::LimitExceeded("the path of joint ", model::Quoted(node.name),
                                    " would be over ", kLongestPath, " bytes");
      paths.push_back(UsdLiteral(own.path));
      names.push_back(UsdLiteral(node.joint));
      binds.push_back(UsdMatrix(own.world));
      rests.push_back(UsdMatrix(node.rest.Matrix()));
      if (!tracks_[joint].any()) continue;
      moving.push_back(joint);
      moving_paths.push_back(paths.back());
    }
    out_.OpenPrim(R"(def Skeleton "Skeleton" (prepend apiSchemas = ["SkelBindingAPI"]))");
    out_.List("uniform token[] joints", paths);
    out_.List("uniform token[] jointNames", names);
    out_.List("uniform matrix4d[] bindTransforms", binds);
    out_.List("uniform matrix4d[] restTransforms", rests);
    if (!moving.empty()) {
      out_.Line("rel skel:animationSource = <", root, "/Skeleton/Animation>");
      out_.OpenPrim(R"(def SkelAnimation "Animation")");
      out_.List("uniform token[] joints", moving_paths);
      for (const Member& member : kMembers) RETURN_IF_ERROR(WriteJointSamples(moving, member));
      out_.Close();
    }
    out_.Close();
    return absl::OkStatus();
  }

  // The joints share their times.
  absl::Status WriteJointSamples(const std::vector<size_t>& joints, const Member& member) {
    std::set<double> frames = {clip_.start};
    for (const size_t joint : joints) {
      if (const Track* track = tracks_[joint].*member.track)
        frames.insert(track->frames.begin(), track->frames.end());
    }
    return WriteSamples(member.array, std::vector(frames.begin(), frames.end()), [&](double frame) {
      out_.text() += '[';
      for (const size_t joint : joints) {
        if (joint != joints.front()) out_.text() += ", ";
        AppendMember(joint, member, frame);
      }
      out_.text() += ']';
    });
  }

  const TrackedFile& file_;
  const std::vector<ExportNode>& nodes_;
  const TrackedClip& clip_;
  std::vector<std::string>& warnings_;
  const std::vector<NodeTracks> tracks_;
  std::map<size_t, Prim> prims_;  // By slot.
  std::vector<std::string> renamed_;
  UsdaText out_;
};

class UsdWriter final : public FileWriter {
 public:
  Traits traits() const override { return {.name = "USD", .has_timeline = true}; }

  std::string WhyNot(const Column& /*column*/,
                     std::span<const ExportNode> /*nodes*/) const override {
    return {};
  }

  // A joint that moves has its scale in half precision.
  void Round(std::span<const ExportNode> nodes, TrackedClip& clip,
             std::vector<std::string>& warnings) const override {
    const std::vector<NodeTracks> tracks = TracksByNode(clip, nodes.size());
    for (int node = 0; node < std::ssize(nodes); ++node) {
      if (nodes[node].joint.empty() || !tracks[node].any() || tracks[node].scale) continue;
      const Eigen::Vector3f rest = nodes[node].rest.scale.cast<float>();
      clip.tracks.push_back(
          {{.kind = Kind::kScale, .node = node, .width = 3},
           {.width = 3, .frames = {clip.start}, .values = {rest.x(), rest.y(), rest.z()}}});
    }
    std::vector<std::string> coarse;
    for (auto& [column, track] : clip.tracks) {
      if (column.kind != Kind::kScale || nodes[column.node].joint.empty()) continue;
      bool differs = false;
      for (float& value : track.values) {
        constexpr float kLargestHalf = 65'504;
        const auto rounded =
            static_cast<float>(Eigen::half(std::clamp(value, -kLargestHalf, kLargestHalf)));
        differs |= std::abs(rounded - value) > 1e-5 * std::abs(value);
        value = rounded;
      }
      if (differs) coarse.push_back(nodes[column.node].name);
    }
    if (!coarse.empty())
      warnings.push_back(
          Text("UsdSkel holds three digits of the scales of ", model::ListNames(coarse), "."));
  }

  absl::StatusOr<std::string> Write(const TrackedFile& file,
                                    std::vector<std::string>& warnings) const override {
    return UsdLayer(file, warnings).Write();
  }
};

}  // namespace

std::unique_ptr<FileWriter> MakeUsdWriter() { return std::make_unique<UsdWriter>(); }

}  // namespace pegbar::formats
