#include "server/tools/visible_goal.h"

#include <algorithm>
#include <numeric>

#include "server/model/error.h"
#include "server/solve/rotation.h"

namespace pegbar::tools {
namespace {

using Eigen::VectorXd;
using model::Role;
using Column = PropertyReader::Column;

constexpr std::array<float, 4> kNoRotation = {1, 0, 0, 0};

VectorXd Written(const Eigen::Quaterniond& q, Role role, solve::EulerOrder order) {
  if (role == Role::kEuler) return solve::NearestEuler(q, order, Eigen::Vector3d::Zero());
  if (role == Role::kAxisAngle) return solve::ToAxisAngle(q);
  return Eigen::Vector4d(q.w(), q.x(), q.y(), q.z());
}

// The way in which the strip writes a rotation that is mixed whole, or else `path` itself.
model::Path StoredPath(const KeyTarget& target, const model::Path& path, v1::RotationMode mode) {
  model::Path stored = path;
  int best = -1;
  for (const Role role : {Role::kQuaternion, Role::kEuler, Role::kAxisAngle}) {
    const std::string property = model::TransformPath(path.Owner(), role);
    if (target.Channels(property).empty() || eval::RotationPriority(role, mode) < best) continue;
    best = eval::RotationPriority(role, mode);
    stored.property = property;
    stored.role = role;
  }
  return stored;
}

}  // namespace

void Goal::ChooseChannels(const KeyTarget& target, const PropertyReader& reader,
                          std::span<const float> now) {
  const Column& column = *reader.Find(path.property);
  const eval::Property& property = *column.property;
  stored = target.Stored(path);
  discrete = name || model::IsDiscrete(property.kind);
  whole = name || std::ssize(components) >= property.width;
  if (!model::IsRotation(path.role)) return;
  const v1::RotationMode mode = reader.performer().figure.rotation_modes[property.transform];
  if (!target.per_component()) stored = StoredPath(target, stored, mode);
  const std::vector<model::RecordPtr> channels = target.Channels(stored.property);
  if (stored.role == Role::kEuler && channels.empty() && column.order != eval::EulerOrderOf(mode)) {
    new_order = static_cast<v1::RotationMode>(column.order);
  }
  const bool by_number = path.role == Role::kEuler ||
                         (target.per_component() &&
                          (path.role != Role::kQuaternion || target.mode != v1::MIX_MODE_COMBINE));
  if (!whole && (stored.role != path.role || !by_number)) {
    const std::span<const float> shown = column.In(now);
    std::vector<float> all(shown.begin(), shown.end());
    for (size_t i = 0; i < components.size(); ++i) all[components[i]] = numbers[i];
    numbers = std::move(all);
    components.resize(numbers.size());
    std::iota(components.begin(), components.end(), 0);
    whole = true;
  }
  as_rotation = whole && (stored.role != path.role || !by_number);
  with_sign = as_rotation && target.per_component();
}

VectorXd Goal::Neutral(const KeyTarget& target) const {
  const bool rotation = model::IsRotation(stored.role);
  const Eigen::Index size =
      rotation && whole ? model::WidthOf(stored.role) : std::ssize(components);
  const bool combines = target.mode == v1::MIX_MODE_COMBINE;
  if (rotation && (!target.per_component() || (combines && stored.role == Role::kQuaternion))) {
    if (stored.role == Role::kEuler) return VectorXd::Zero(size);
    return VectorXd::Unit(size, stored.role == Role::kQuaternion ? 0 : 2);
  }
  const bool multiplies =
      target.mode == v1::MIX_MODE_MULTIPLY || (combines && stored.role == Role::kScale);
  return VectorXd::Constant(size, multiplies ? 1 : 0);
}

Unknown Goal::MakeUnknown(const KeyTarget& target, const PropertyReader& reader,
                          std::span<const float> now) const {
  const Column& column = *reader.Find(path.property);
  VectorXd wanted = ToVector(numbers);
  VectorXd shown = VectorXd::Zero(wanted.size());
  for (Eigen::Index i = 0; i < shown.size(); ++i) {
    if (components[i] < column.property->width) shown[i] = column.In(now)[components[i]];
  }
  if (stored.role != path.role) {
    wanted = Written(column.RotationOf(numbers), stored.role, column.order);
    shown = Written(column.RotationOf(column.In(now)), stored.role, column.order);
  }
  Unknown unknown{.guesses = {wanted, shown}};
  if (target.mode != v1::MIX_MODE_REPLACE) unknown.guesses = {Neutral(target), wanted};
  if (stored.role == Role::kLocation) unknown.shape = Unknown::Shape::kCoupled;
  if (stored.role == Role::kScale) {
    const auto signs = [](const VectorXd& v) -> VectorXd {
      return v.unaryExpr([](double x) { return x < 0 ? -1.0 : 1.0; });
    };
    unknown.shape = Unknown::Shape::kScale;
    unknown.guesses.back() = VectorXd::Ones(wanted.size());
    unknown.guesses.push_back(signs(wanted));
    unknown.guesses.push_back(signs(wanted.cwiseProduct(shown)));
  }
  if (!model::IsRotation(stored.role)) return unknown;
  const bool unit = stored.role == Role::kQuaternion &&
                    (!target.per_component() || target.mode == v1::MIX_MODE_COMBINE);
  unknown.shape = unit ? Unknown::Shape::kQuaternion : Unknown::Shape::kAngles;
  // Half turns about each axis, in case the way from the first guesses is barred.
  for (int axis = 0; whole && axis < 3; ++axis) {
    unknown.guesses.push_back(
        Written(Eigen::Quaterniond(Eigen::AngleAxisd(2.5, Eigen::Vector3d::Unit(axis))),
                stored.role, column.order));
  }
  return unknown;
}

VectorXd Goal::Miss(const PropertyReader& reader, std::span<const float> pose) const {
  const Column& column = *reader.Find(path.property);
  const std::span<const float> shown = column.In(pose);
  if (as_rotation) {
    const Eigen::Quaterniond apart =
        column.RotationOf(numbers).conjugate() * column.RotationOf(shown);
    const double side = with_sign || apart.w() >= 0 ? 1 : -1;
    const Eigen::Vector3d axis =
        apart.vec().isZero(0) ? Eigen::Vector3d::UnitX() : apart.vec().normalized();
    return side * std::atan2(apart.vec().norm(), side * apart.w()) * axis;
  }
  VectorXd miss(numbers.size());
  for (size_t i = 0; i < numbers.size(); ++i) {
    const double value = std::cmp_less(components[i], shown.size()) ? shown[components[i]] : 0;
    miss[static_cast<Eigen::Index>(i)] =
        (value - numbers[i]) / (discrete ? 1 : std::max(1.0F, std::abs(numbers[i])));
  }
  return miss;
}

void Goal::AddEdits(const KeyTarget& target, const v1::KeyVisible& edit, const VectorXd& value,
                    edit::Edits& edits) const {
  const std::vector<model::RecordPtr> channels = target.Channels(stored.property);
  const bool arcs = !channels.empty() && channels[0]->channel().kind() == v1::CHANNEL_KIND_ROTATION;
  const auto add = [&](std::optional<int> index) -> v1::Keys& {
    v1::SetKeys& set = *edits.Add()->mutable_set_keys();
    *set.mutable_channel() = target.address;
    set.mutable_channel()->set_path(
        model::Path{.property = stored.property, .index = index}.ToString());
    if (channels.empty() && target.per_component() && stored.role == Role::kQuaternion)
      set.set_kind(v1::CHANNEL_KIND_VECTOR);
    if (index) set.clear_kind();
    v1::Keys& keys = *set.mutable_keys();
    keys.add_frames(target.frame);
    keys.add_types(edit.type());
    if (!discrete)
      keys.add_interpolations(arcs ? std::min(edit.interpolation(), v1::INTERPOLATION_LINEAR)
                                   : edit.interpolation());
    return keys;
  };
  if (name) {
    add(std::nullopt).add_names(*name);
  } else if (arcs && value.isZero(0)) {
    add(std::nullopt).mutable_values()->Add(kNoRotation.begin(), kNoRotation.end());
  } else if (whole) {
    add(std::nullopt).mutable_values()->Add(value.begin(), value.end());
  } else {
    for (Eigen::Index i = 0; i < value.size(); ++i)
      add(components[i]).add_values(static_cast<float>(value[i]));
  }
  if (new_order == v1::ROTATION_MODE_UNSPECIFIED) return;
  v1::UpdateChannels& update = *edits.Add()->mutable_update_channels();
  v1::ChannelSelector& selector = *update.mutable_channels();
  selector.set_animation(target.address.animation());
  selector.set_strip(target.address.strip());
  selector.set_slot(target.address.slot());
  selector.add_paths(stored.property);
  update.mutable_values()->set_euler_order(new_order);
  update.mutable_update_mask()->add_paths("euler_order");
}

}  // namespace pegbar::tools
