#include "server/eval/figure_builder.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "server/eval/kernels/kernels.h"
#include "server/model/rig.h"
#include "server/solve/rotation.h"

namespace pegbar::eval {
namespace {

using model::Role;

class FigureBuilder {
 public:
  FigureBuilder(std::shared_ptr<const model::Joints> joints, const v1::DataBlock* player,
                NameTable& names)
      : player_(player), names_(names) {
    figure_.joints = std::move(joints);
    if (figure_.joints) {
      AddJoints();
    } else {
      figure_.transforms = {TransformOf(model::Path())};
      figure_.links = {{.target = 0, .parent = -1}};
    }
  }

  Property& AddProperty(const model::Path& path, v1::ChannelKind kind, int width) {
    const auto [at, is_new] = figure_.properties.try_emplace(path.property);
    Property& property = at->second;
    if (is_new) {
      property = {.path = path.property,
                  .role = path.role,
                  .width = model::WidthOf(path.role),
                  .kind = model::IsDiscrete(kind) ? kind : v1::CHANNEL_KIND_UNSPECIFIED,
                  .joint = path.joint};
      if (path.role != Role::kOther) property.transform = TransformOf(path);
    }
    property.width = model::IsDiscrete(property.kind) ? 1 : std::max(property.width, width);
    return property;
  }

  // `direct` says that the strip's own layer blends per component, and `within` that any around it
  // does.
  void AddSource(const Source& source, bool direct, bool within) {
    if (!visited_.emplace(&source, direct, within).second) return;
    for (const BoundChannel& channel : source.channels) AddChannel(channel, direct, within);
    for (const ScoreLayer& layer : source.layers) AddLayer(layer, within);
  }

  void AddNeeds(const RigNeeds& rigs) {
    const auto add = [&](const std::string& path, int width) {
      AddProperty(*model::ParsePath(path), v1::CHANNEL_KIND_UNSPECIFIED, width);
    };
    for (const auto& [path, rest] : rigs.controls) add(path, rest.size());
    for (const auto& [path, width] : rigs.widths) add(path, width);
    for (const std::string& text : rigs.posed) {
      const model::Path path = *model::ParsePath(text);
      model::IsRotation(path.role) ? AddPosingRotation(path)
                                   : AddProperty(path, v1::CHANNEL_KIND_UNSPECIFIED, 1);
    }
  }

  Figure Build(const RigNeeds& rigs) && {
    const std::vector<Stored> stored = StoredValues();
    const int transform_count = static_cast<int>(figure_.rotation_modes.size());
    for (const int transform : disputed_) keyed_orders_.erase(transform);
    for (int transform = 0; transform < transform_count; ++transform) {
      const auto keyed = keyed_orders_.find(transform);
      figure_.euler_orders.push_back(keyed != keyed_orders_.end()
                                         ? keyed->second
                                         : EulerOrderOf(figure_.rotation_modes[transform]));
    }
    LayOutRows();
    for (int transform = 0; transform < figure_.shape.blocks * kLanes; ++transform) {
      At(PlaceOf(transform, kRotationRow)) = 1;
      Write(transform, kScaleRow, std::array{1, 1, 1});
    }
    if (figure_.joints) WriteJoints();
    WriteControls(rigs);
    for (const Stored& value : stored) WriteStored(value);
    WriteSeparate(stored);
    if (player_) WriteChosen("camera", player_->scene().camera());
    if (player_) WriteChosen("active_material", player_->object().active_material());
    if (const Property* chooser = ChooserOf(figure_)) At(chooser->place) = names_.CodeOf(rigs.rig);
    return std::move(figure_);
  }

 private:
  struct Stored {
    model::Path path;
    int transform;
    const v1::PropertyValue* value;
  };

  Property& AddPosingRotation(const model::Path& path) {
    const Role role = RoleOf(figure_.rotation_modes[TransformOf(path)]);
    return AddProperty(*model::ParsePath(model::TransformPath(path.Owner(), role)),
                       v1::CHANNEL_KIND_UNSPECIFIED, 1);
  }

  void AddChannel(const BoundChannel& channel, bool direct, bool within) {
    if (!channel.name->outermost) return;
    const model::Path& path = channel.name->outermost->path;
    const v1::Channel& settings = channel.record->channel();
    Property& property = AddProperty(path, settings.kind(),
                                     channel.record->path.index.value_or(0) + settings.width());
    if (property.id_type == v1::DATA_BLOCK_TYPE_UNSPECIFIED && property.Takes(*channel.record))
      property.id_type = settings.id_type();
    if (within && model::IsRotation(path.role)) {
      (direct ? property : AddPosingRotation(path)).separate_row = 0;
    }
    if (path.role != Role::kEuler) return;
    const solve::EulerOrder order = figure_.OrderOf(channel, property.transform);
    solve::EulerOrder& agreed = keyed_orders_.try_emplace(property.transform, order).first->second;
    if (agreed != order) disputed_.push_back(property.transform);
  }

  void AddLayer(const ScoreLayer& layer, bool within) {
    within |= layer.per_component();
    for (const ScoreStrip& strip : layer.strips) {
      AddSource(*strip.source, layer.per_component(), within);
      if (strip.reference_pose) AddSource(*strip.reference_pose, false, within);
      if (!strip.placed) continue;
      const model::Path& location = strip.placed->outermost->path;
      AddProperty(location, v1::CHANNEL_KIND_UNSPECIFIED, 1);
      if (!strip.turned) continue;
      Property& rotation = AddPosingRotation(location);
      if (within) rotation.separate_row = 0;
    }
    for (const ScoreLayer& child : layer.children) AddLayer(child, within);
  }

  void LayOutRows() {
    PoseShape& shape = figure_.shape;
    shape.blocks = (static_cast<int>(figure_.rotation_modes.size()) + kLanes - 1) / kLanes;
    shape.rows = shape.blocks * kRowsInBlock;
    for (const bool discrete : {false, true}) {
      int count = 0;
      for (auto& [path, property] : figure_.properties) {
        if (property.role != Role::kOther || model::IsDiscrete(property.kind) != discrete) continue;
        property.place = shape.rows * kLanes + std::exchange(count, count + property.width);
      }
      shape.rows += (count + 3 * kLanes - 1) / (3 * kLanes) * 3;
      (discrete ? shape.separate : shape.discrete) = shape.rows;
    }
    LayOutSeparateRows();
    figure_.rest.resize(shape.rows);
    for (auto& [path, property] : figure_.properties) {
      property.first_component = static_cast<int>(figure_.components.size());
      figure_.components.insert(figure_.components.end(),
                                property.width + (model::IsRotation(property.role) ? 1 : 0),
                                &property);
    }
  }

  void LayOutSeparateRows() {
    std::map<std::pair<int, Role>, int> rows;  // The role kOther stands for the settled rotations.
    const auto rows_for = [&](int block, Role role) {
      const auto [at, is_new] = rows.try_emplace({block, role}, figure_.shape.rows);
      if (is_new) figure_.shape.rows += 4;
      if (is_new && role == Role::kQuaternion) figure_.quaternion_rows.push_back(at->second);
      return at->second;
    };
    std::map<std::pair<int, solve::EulerOrder>, Tie> ties;
    for (auto& [path, property] : figure_.properties) {
      if (property.separate_row < 0) continue;
      const int block = property.transform / kLanes;
      property.separate_row = rows_for(block, property.role);
      if (!figure_.Poses(property)) continue;
      const solve::EulerOrder order = figure_.euler_orders[property.transform];
      const Tie tie{FormOf(property), order, block * kRowsInBlock + kRotationRow,
                    property.separate_row, rows_for(block, Role::kOther)};
      ties.try_emplace({property.separate_row, order}, tie)
          .first->second.lanes.lane[property.transform % kLanes] = 1;
    }
    for (const auto& [place, tie] : ties) figure_.ties.push_back(tie);
  }

  // A posing property starts as the rest rotation, and another as no rotation, unless it is stored.
  void WriteSeparate(const std::vector<Stored>& stored) {
    const auto write = [&](const Property& property, int c, float number) {
      figure_.rest[property.separate_row + c].lane[property.transform % kLanes] = number;
    };
    for (const int row : figure_.quaternion_rows) std::ranges::fill(figure_.rest[row].lane, 1);
    SplitRotations(figure_.ties, figure_.rest.data());
    for (const Stored& value : stored) {
      const auto found = figure_.properties.find(value.path.property);
      if (found == figure_.properties.end() || found->second.separate_row < 0) continue;
      for (int c = 0; c < found->second.width; ++c)
        write(found->second, c, value.value->numbers(c));
    }
  }

  void WriteControls(const RigNeeds& rigs) {
    for (const auto& [path, rest] : rigs.controls) {
      const Property& property = figure_.properties.at(path);
      if (model::HasNames(property.kind)) continue;
      for (int c = 0; c < std::min(rest.size(), property.width); ++c)
        At(property.place + c) = static_cast<float>(rest[c]);
    }
  }

  void WriteChosen(std::string_view path, const v1::Reference& chosen) {
    const auto found = figure_.properties.find(path);
    if (found == figure_.properties.end() || found->second.kind != v1::CHANNEL_KIND_ID_CHOOSER)
      return;
    At(found->second.place) = names_.CodeOf(chosen.data_block());
  }

  void AddJoints() {
    const auto& joints = figure_.joints->list;
    std::vector<int> depths(joints.size());
    for (int i = 0; i < joints.size(); ++i) {
      if (joints[i].has_parent()) depths[i] = depths[joints[i].parent()] + 1;
    }
    // Neighbours in this order do not wait for each other's matrices.
    std::vector<int> by_depth(joints.size());
    std::iota(by_depth.begin(), by_depth.end(), 0);
    std::ranges::stable_sort(by_depth, {}, [&](int joint) { return depths[joint]; });
    figure_.transforms.resize(joints.size());
    for (const int joint : by_depth) {
      figure_.transforms[joint] = static_cast<int>(figure_.links.size());
      figure_.links.push_back({joint, joints[joint].has_parent() ? joints[joint].parent() : -1});
      figure_.rotation_modes.push_back(joints[joint].rotation_mode());
    }
  }

  int TransformOf(const model::Path& path) {
    if (figure_.joints && path.moves_joint) {
      const auto joint = figure_.joints->position_by_name.find(path.joint);
      if (joint != figure_.joints->position_by_name.end()) return figure_.transforms[joint->second];
    }
    const int next = static_cast<int>(figure_.rotation_modes.size());
    const auto [other, is_new] = others_.try_emplace(std::string(path.Owner()), next);
    if (!is_new) return other->second;
    const bool own = path.Owner().empty();
    if (own && figure_.joints) figure_.root_transform = next;
    const v1::RotationMode own_mode = player_ && player_->has_object()
                                          ? player_->object().rotation_mode()
                                          : v1::ROTATION_MODE_XYZ;
    figure_.rotation_modes.push_back(own ? own_mode : v1::ROTATION_MODE_QUATERNION);
    return next;
  }

  // Where a transform's rotation is stored in several ways, the one that counts comes last.
  std::vector<Stored> StoredValues() {
    std::vector<Stored> stored;
    if (!player_) return stored;
    for (const auto& [text, value] : player_->properties()) {
      stored.push_back({.path = *model::ParsePath(text), .value = &value});
    }
    std::ranges::sort(stored, {},
                      [](const Stored& s) -> std::string_view { return s.path.property; });
    for (Stored& value : stored) {
      value.transform = value.path.role == Role::kOther ? -1 : TransformOf(value.path);
    }
    std::ranges::stable_sort(stored, {}, [&](const Stored& s) {
      return s.transform < 0 ? 0
                             : RotationPriority(s.path.role, figure_.rotation_modes[s.transform]);
    });
    return stored;
  }

  float& At(Place place) { return eval::At(figure_.rest.data(), place); }

  template <typename Numbers>
  void Write(int transform, int row, const Numbers& numbers) {
    for (const auto number : numbers) At(PlaceOf(transform, row++)) = static_cast<float>(number);
  }

  void WriteRotation(int transform, const Eigen::Quaterniond& rotation,
                     const Eigen::Vector3d& hint = Eigen::Vector3d::Zero()) {
    const solve::EulerOrder order = figure_.euler_orders[transform];
    Write(transform, kRotationRow,
          std::array{rotation.w(), rotation.x(), rotation.y(), rotation.z()});
    Write(transform, kEulerHintRow, solve::NearestEuler(rotation, order, hint));
  }

  void WriteJoints() {
    const auto& joints = figure_.joints->list;
    const auto has_offset = [](const v1::Joint& joint) { return !joint.offset().empty(); };
    if (std::ranges::any_of(joints, has_offset)) {
      figure_.offsets.resize(static_cast<size_t>(figure_.shape.blocks) * kMatrixSize);
      for (size_t row = 0; row < figure_.offsets.size(); ++row) {
        if (row % kMatrixSize % 5 == 0) std::ranges::fill(figure_.offsets[row].lane, 1);
      }
    }
    for (const Link& link : figure_.links) {
      const v1::Joint& joint = joints[link.target];
      const int transform = figure_.transforms[link.target];
      Write(transform, kLocationRow, joint.location());
      Write(transform, kScaleRow, joint.scale());
      if (const auto& q = joint.rotation(); !q.empty()) {
        WriteRotation(transform, solve::Normalized({q[0], q[1], q[2], q[3]}));
      }
      int row = transform / kLanes * kMatrixSize;
      for (const float number : joint.offset()) {
        figure_.offsets[row++].lane[transform % kLanes] = number;
      }
    }
  }

  void WriteStored(const Stored& stored) {
    const auto& n = stored.value->numbers();
    switch (stored.path.role) {
      case Role::kLocation:
        Write(stored.transform, kLocationRow, n);
        break;
      case Role::kScale:
        Write(stored.transform, kScaleRow, n);
        break;
      case Role::kQuaternion:
        WriteRotation(stored.transform, solve::Normalized({n[0], n[1], n[2], n[3]}));
        break;
      case Role::kEuler: {
        const Eigen::Vector3d angles(n[0], n[1], n[2]);
        const solve::EulerOrder order = EulerOrderOf(figure_.rotation_modes[stored.transform]);
        WriteRotation(stored.transform, solve::FromEuler(angles, order), angles);
        break;
      }
      case Role::kAxisAngle:
        WriteRotation(stored.transform, solve::FromAxisAngle({n[0], n[1], n[2], n[3]}));
        break;
      case Role::kOther: {
        const auto property = figure_.properties.find(stored.path.property);
        if (property == figure_.properties.end()) break;
        if (model::HasNames(property->second.kind)) {
          At(property->second.place) = names_.CodeOf(stored.value->name());
          break;
        }
        for (int c = 0; c < std::min(n.size(), property->second.width); ++c) {
          At(property->second.place + c) = n[c];
        }
      }
    }
  }

  const v1::DataBlock* player_;
  NameTable& names_;
  Figure figure_;
  std::set<std::tuple<const Source*, bool, bool>> visited_;
  // Transforms that are not joints, by their paths.
  absl::flat_hash_map<std::string, int> others_;
  absl::flat_hash_map<int, solve::EulerOrder> keyed_orders_;
  std::vector<int> disputed_;  // Transforms keyed in several orders.
};

}  // namespace

const Property* ChooserOf(const Figure& figure) {
  const auto found = figure.properties.find(model::kRigPath);
  const bool chooses =
      found != figure.properties.end() && found->second.id_type == v1::DATA_BLOCK_TYPE_RIG;
  return chooses ? &found->second : nullptr;
}

Figure BuildFigure(std::shared_ptr<const model::Joints> joints, const v1::DataBlock* player,
                   const Score* score, std::span<const model::Path> also, const RigNeeds& rigs,
                   NameTable& names) {
  FigureBuilder builder(std::move(joints), player, names);
  if (score) builder.AddSource(*score->top, false, false);
  builder.AddNeeds(rigs);
  for (const model::Path& path : also) builder.AddProperty(path, v1::CHANNEL_KIND_UNSPECIFIED, 1);
  return std::move(builder).Build(rigs);
}

}  // namespace pegbar::eval
