#include "server/eval/figure.h"

#include <algorithm>
#include <numeric>

#include "server/solve/rotation.h"

namespace pegbar::eval {
namespace {

using model::Role;

solve::EulerOrder EulerOrderOf(v1::RotationMode mode) {
  const bool euler = mode >= v1::ROTATION_MODE_XYZ && mode <= v1::ROTATION_MODE_ZYX;
  return euler ? static_cast<solve::EulerOrder>(mode) : solve::EulerOrder::kXyz;
}

class FigureBuilder {
 public:
  FigureBuilder(std::shared_ptr<const model::Joints> joints, const v1::DataBlock* player)
      : player_(player) {
    figure_.joints = std::move(joints);
    if (figure_.joints) {
      AddJoints();
    } else {
      figure_.transforms = {TransformOf(model::Path())};
      figure_.links = {{.transform = 0, .target = 0, .parent = -1}};
    }
  }

  void AddChannel(const model::Record& channel) {
    const model::Path& path = channel.path;
    const auto [at, is_new] = figure_.properties.try_emplace(path.property);
    Property& property = at->second;
    if (is_new) {
      property = {.path = path.property,
                  .role = path.role,
                  .width = model::WidthOf(path.role),
                  .joint = path.joint};
      if (path.role != Role::kOther) property.transform = TransformOf(path);
    }
    property.width = std::max(property.width, path.index.value_or(0) + channel.channel().width());
    if (path.role != Role::kEuler) return;
    const solve::EulerOrder order = figure_.OrderOf(channel, property.transform);
    solve::EulerOrder& agreed = keyed_orders_.try_emplace(property.transform, order).first->second;
    if (agreed != order) disputed_.push_back(property.transform);
  }

  Figure Build() && {
    const std::vector<Stored> stored = StoredValues();
    const int transform_count = static_cast<int>(figure_.rotation_modes.size());
    for (const int transform : disputed_) keyed_orders_.erase(transform);
    for (int transform = 0; transform < transform_count; ++transform) {
      const auto keyed = keyed_orders_.find(transform);
      figure_.euler_orders.push_back(keyed != keyed_orders_.end()
                                         ? keyed->second
                                         : EulerOrderOf(figure_.rotation_modes[transform]));
    }
    figure_.blocks = (transform_count + kLanes - 1) / kLanes;
    const Place first_other = figure_.blocks * kRowsInBlock * kLanes;
    Place end = first_other;
    for (auto& [path, property] : figure_.properties) {
      if (property.role == Role::kOther) property.place = std::exchange(end, end + property.width);
    }
    // Parts take three rows at a time.
    const int other_parts = (end - first_other + 3 * kLanes - 1) / (3 * kLanes);
    figure_.rest.resize(figure_.blocks * kRowsInBlock + 3 * other_parts);
    for (int transform = 0; transform < figure_.blocks * kLanes; ++transform) {
      At(PlaceOf(transform, kRotationRow)) = 1;
      Write(transform, kScaleRow, std::array{1, 1, 1});
    }
    if (figure_.joints) WriteJoints();
    for (const Stored& value : stored) WriteStored(value);
    return std::move(figure_);
  }

 private:
  struct Stored {
    model::Path path;
    int transform;
    const google::protobuf::RepeatedField<float>* numbers;
  };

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
      const int transform = figure_.transforms[joint] = static_cast<int>(figure_.links.size());
      figure_.links.push_back(
          {transform, joint, joints[joint].has_parent() ? joints[joint].parent() : -1});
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
    const v1::RotationMode own_mode =
        player_ ? player_->object().rotation_mode() : v1::ROTATION_MODE_XYZ;
    figure_.rotation_modes.push_back(own ? own_mode : v1::ROTATION_MODE_QUATERNION);
    return next;
  }

  // Where a transform's rotation is stored in several ways, the one that counts comes last.
  std::vector<Stored> StoredValues() {
    std::vector<Stored> stored;
    if (!player_) return stored;
    for (const auto& [text, value] : player_->properties()) {
      stored.push_back({.path = *model::ParsePath(text), .numbers = &value.numbers()});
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

  float& At(Place place) { return figure_.rest[place / kLanes].lane[place % kLanes]; }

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
      figure_.offsets.resize(static_cast<size_t>(figure_.blocks) * kMatrixSize);
      for (size_t row = 0; row < figure_.offsets.size(); ++row) {
        if (row % kMatrixSize % 5 == 0) std::ranges::fill(figure_.offsets[row].lane, 1);
      }
    }
    for (const Link& link : figure_.links) {
      const v1::Joint& joint = joints[link.target];
      Write(link.transform, kLocationRow, joint.location());
      Write(link.transform, kScaleRow, joint.scale());
      if (const auto& q = joint.rotation(); !q.empty()) {
        WriteRotation(link.transform, solve::Normalized({q[0], q[1], q[2], q[3]}));
      }
      int row = link.transform / kLanes * kMatrixSize;
      for (const float number : joint.offset()) {
        figure_.offsets[row++].lane[link.transform % kLanes] = number;
      }
    }
  }

  void WriteStored(const Stored& stored) {
    const auto& n = *stored.numbers;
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
        for (int c = 0; c < std::min(n.size(), property->second.width); ++c) {
          At(property->second.place + c) = n[c];
        }
      }
    }
  }

  const v1::DataBlock* player_;
  Figure figure_;
  // Transforms that are not joints, by their paths.
  absl::flat_hash_map<std::string, int> others_;
  absl::flat_hash_map<int, solve::EulerOrder> keyed_orders_;
  std::vector<int> disputed_;  // Transforms keyed in several orders.
};

}  // namespace

size_t Figure::Bytes() const {
  return sizeof(Row) * (rest.size() + offsets.size()) + 24 * rotation_modes.size() +
         288 * properties.size();
}

std::tuple<int, int, int> Figure::Locate(const Property& property, int index) const {
  if (property.role == Role::kOther) {
    const Place place = property.place + index;
    const int component = (place / kLanes - blocks * kRowsInBlock) % 3;
    return {place / kLanes - component, component, place % kLanes};
  }
  const Place place = PlaceOf(property.transform, RowOf(property.role));
  return {place / kLanes, index, place % kLanes};
}

solve::EulerOrder Figure::OrderOf(const model::Record& channel, int transform) const {
  const v1::RotationMode own = channel.channel().euler_order();
  return EulerOrderOf(own == v1::ROTATION_MODE_UNSPECIFIED ? rotation_modes[transform] : own);
}

int RotationPriority(Role role, v1::RotationMode mode) {
  Role preferred = Role::kEuler;
  if (mode == v1::ROTATION_MODE_AXIS_ANGLE) preferred = Role::kAxisAngle;
  if (mode == v1::ROTATION_MODE_QUATERNION || mode == v1::ROTATION_MODE_UNSPECIFIED) {
    preferred = Role::kQuaternion;
  }
  if (role == preferred) return 3;
  if (role == Role::kQuaternion) return 2;
  return role == Role::kEuler ? 1 : 0;
}

Figure BuildFigure(std::shared_ptr<const model::Joints> joints, const v1::DataBlock* player,
                   std::span<const model::RecordPtr> channels) {
  FigureBuilder builder(std::move(joints), player);
  for (const model::RecordPtr& channel : channels) builder.AddChannel(*channel);
  return std::move(builder).Build();
}

}  // namespace pegbar::eval
