#include "server/eval/figure.h"

namespace pegbar::eval {

using model::Role;

float NameTable::CodeOf(const std::string& name) {
  const auto [at, is_new] = codes_.try_emplace(name, names_.size());
  if (is_new) names_.push_back(name);
  return static_cast<float>(at->second);
}

bool Property::Takes(const model::Record& channel) const {
  const v1::ChannelKind given = channel.channel().kind();
  return model::IsDiscrete(given) ? given == kind : !model::IsDiscrete(kind);
}

const Property* Figure::Find(const Name& name) const {
  if (!name.outermost) return nullptr;
  const auto found = properties.find(name.outermost->path.property);
  return found == properties.end() ? nullptr : &found->second;
}

const Property* Figure::PosingRotation(const Property& other) const {
  const std::string owner = other.path.substr(0, other.path.size() - MemberOf(other.role).size());
  const auto found =
      properties.find(owner + std::string(MemberOf(RoleOf(rotation_modes[other.transform]))));
  return found == properties.end() ? nullptr : &found->second;
}

bool Figure::Poses(const Property& rotation) const {
  return rotation.role == RoleOf(rotation_modes[rotation.transform]);
}

size_t Figure::Bytes() const {
  return sizeof(Row) * (rest.size() + offsets.size()) + sizeof(Tie) * ties.size() +
         24 * rotation_modes.size() + 336 * properties.size();
}

model::Digest DigestOfFigure(const Figure& figure) {
  // These bindings stop compiling when a field is added, which then needs a place here.
  const auto& [joints, links, root_transform, transforms, rotation_modes, euler_orders, shape, rest,
               offsets, ties, quaternion_rows, properties, components] = figure;
  model::Digester digester;
  digester.Add("Figure").Add(reinterpret_cast<uintptr_t>(joints.get())).Add(root_transform);
  digester.Add(RawBytes(links)).Add(RawBytes(transforms)).Add(RawBytes(rotation_modes));
  digester.Add(RawBytes(euler_orders)).Add(RawBytes(std::span(&shape, 1))).Add(RawBytes(rest));
  digester.Add(RawBytes(offsets)).Add(RawBytes(quaternion_rows)).Add(ties.size());
  for (const auto& [form, order, rotation_row, separate_row, settled_row, lanes] : ties) {
    digester.Add(form).Add(order).Add(rotation_row).Add(separate_row).Add(settled_row);
    digester.Add(RawBytes(std::span(lanes.lane)));
  }
  for (const auto& [key, property] : properties) {
    const auto& [path, role, width, kind, id_type, transform, place, separate_row, first_component,
                 joint] = property;
    digester.Add(path).Add(role).Add(width).Add(kind).Add(id_type).Add(transform).Add(place);
    digester.Add(separate_row).Add(first_component).Add(joint);
  }
  return digester.Finish();
}

std::tuple<int, int, int> Figure::Locate(const Property& property, int index) const {
  if (property.role == Role::kOther) {
    const Place place = property.place + index;
    const int component = (place / kLanes - shape.blocks * kRowsInBlock) % 3;
    return {place / kLanes - component, component, place % kLanes};
  }
  const Place place = PlaceOf(property.transform, RowOf(property.role));
  return {place / kLanes, index, place % kLanes};
}

v1::RotationMode Figure::ModeOf(const Name& name, int transform) const {
  const bool own = name.rotation_mode != v1::ROTATION_MODE_UNSPECIFIED;
  return own ? name.rotation_mode : rotation_modes[transform];
}

solve::EulerOrder Figure::OrderOf(const BoundChannel& channel, int transform) const {
  const v1::RotationMode own = channel.record->channel().euler_order();
  return EulerOrderOf(own == v1::ROTATION_MODE_UNSPECIFIED ? ModeOf(*channel.name, transform)
                                                           : own);
}

solve::EulerOrder EulerOrderOf(v1::RotationMode mode) {
  return RoleOf(mode) == Role::kEuler ? static_cast<solve::EulerOrder>(mode)
                                      : solve::EulerOrder::kXyz;
}

Role RoleOf(v1::RotationMode mode) {
  if (mode >= v1::ROTATION_MODE_XYZ && mode <= v1::ROTATION_MODE_ZYX) return Role::kEuler;
  return mode == v1::ROTATION_MODE_AXIS_ANGLE ? Role::kAxisAngle : Role::kQuaternion;
}

Form FormOf(const Property& property) {
  switch (property.role) {
    case Role::kScale:
      return Form::kScale;
    case Role::kQuaternion:
      return Form::kQuaternion;
    case Role::kEuler:
      return Form::kEuler;
    case Role::kAxisAngle:
      return Form::kAxisAngle;
    default:
      return model::IsDiscrete(property.kind) ? Form::kDiscrete : Form::kSum;
  }
}

int RotationPriority(Role role, v1::RotationMode mode) {
  if (role == RoleOf(mode)) return 3;
  if (role == Role::kQuaternion) return 2;
  return role == Role::kEuler ? 1 : 0;
}

}  // namespace pegbar::eval
