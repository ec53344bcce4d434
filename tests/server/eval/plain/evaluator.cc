#include "tests/server/eval/plain/evaluator.h"

#include "server/model/lookup.h"
#include "tests/server/eval/plain/mixer.h"
#include "tests/support/status.h"

namespace pegbar::plain {
namespace {

using model::Role;
using testing::Must;

Source LoadSubject(const model::Snapshot& snapshot, const model::BlockPtr& subject,
                   const std::string& slot) {
  const v1::DataBlock& settings = subject->settings();
  if (settings.has_animation()) {
    return Load(snapshot, subject, Must(FindSlot(*subject, slot))->slot().id(), nullptr);
  }
  const model::Referent played = Must(Follow(snapshot, settings.assignment().animation()));
  return Load(played.snapshot, played.block, settings.assignment().slot(),
              Must(LoadJoints(snapshot, settings.object().skeleton())));
}

Role PosingRole(v1::RotationMode mode) {
  if (mode == v1::ROTATION_MODE_AXIS_ANGLE) return Role::kAxisAngle;
  return mode == v1::ROTATION_MODE_QUATERNION ? Role::kQuaternion : Role::kEuler;
}

}  // namespace

Evaluator::Evaluator(const model::Snapshot& snapshot, const v1::PoseQuery& query)
    : subject_(Must(FindBlock(snapshot, query.subject(), v1::DATA_BLOCK_TYPE_UNSPECIFIED))),
      animation_(LoadSubject(snapshot, subject_, query.slot())) {
  for (const Listed& channel : animation_.listed) listed_[NameOf(channel.path)].push_back(channel);
}

std::set<std::string> Evaluator::Paths() const {
  std::set<std::string> paths;
  for (const Listed& listed : animation_.listed) {
    if (listed.channel.kind()) paths.insert(listed.path.property);
  }
  return paths;
}

Value Evaluator::Stored(const model::Path& path, std::vector<double> otherwise) const {
  const auto& stored = subject_->settings().properties();
  const auto found = stored.find(path.property);
  if (found == stored.end()) return {.numbers = std::move(otherwise)};
  std::ranges::copy(found->second.numbers(), otherwise.begin());
  return {.numbers = std::move(otherwise), .name = found->second.name()};
}

Property Evaluator::FindRotation(const model::Path& path) const {
  const v1::Joint* joint = path.moves_joint ? Bind(animation_.outer_joints, path.joint) : nullptr;
  v1::RotationMode mode = subject_->settings().object().rotation_mode();
  if (joint) mode = joint->rotation_mode() ? joint->rotation_mode() : v1::ROTATION_MODE_QUATERNION;
  Property property{.path = Must(model::ParsePath(TransformPath(path.Owner(), PosingRole(mode)))),
                    .kind = Kind::kRotation,
                    .channel_order = OrderOf(mode)};
  std::set<solve::EulerOrder> orders;
  if (const auto listed = listed_.find(NameOf(path)); listed != listed_.end()) {
    for (const Listed& channel : listed->second) {
      if (channel.path.role == Role::kEuler)
        orders.insert(OrderOf(channel.order ? channel.order : mode));
    }
  }
  property.order = orders.size() == 1 ? *orders.begin() : OrderOf(mode);

  property.rest = RestOf(joint ? *joint : v1::Joint(), property);
  return property;
}

Property Evaluator::Find(const model::Path& path) const {
  if (IsRotation(path.role)) return FindRotation(path);
  Property property{.path = path};
  std::vector<double> rest(std::max(1, WidthOf(path.role)), path.role == Role::kScale ? 1 : 0);
  if (const auto* joint = path.moves_joint ? Bind(animation_.outer_joints, path.joint) : nullptr) {
    rest = RestOf(*joint, property).numbers;
  }
  if (const auto listed = listed_.find(path.property); listed != listed_.end()) {
    for (const Listed& channel : listed->second) {
      rest.resize(std::max<size_t>(rest.size(), channel.end));
      if (model::IsDiscrete(channel.channel.kind())) property.kind = Kind::kDiscrete;
    }
  }
  property.rest = Stored(path, rest);
  return property;
}

Value Evaluator::ValueOf(const Property& property, double frame, Rounding& rounding) const {
  const Scope scope{.joints = animation_.outer_joints,
                    .find = [this](const model::Path& path) { return Find(path); }};
  return Mixer(scope, property, rounding).Play(animation_, frame);
}

std::vector<double> Evaluator::Matrices(double frame, Rounding& rounding) const {
  const auto local = [&](const std::string& owner) {
    const auto value = [&](Role role) {
      return ValueOf(Find(Must(model::ParsePath(TransformPath(owner, role)))), frame, rounding);
    };
    return MatrixOf(value(Role::kLocation), value(Role::kQuaternion), value(Role::kScale));
  };
  const Eigen::Affine3d own = local("");
  std::vector<Eigen::Affine3d> world;
  std::vector<double> numbers;
  for (const v1::Joint& joint : animation_.outer_joints->list) {
    world.push_back((joint.has_parent() ? world[joint.parent()] : own) * OffsetOf(joint) *
                    local(model::JointPath(joint.name())));
    for (int i = 0; i < 12; ++i) numbers.push_back(world.back()(i / 4, i % 4));
  }
  return numbers;
}

std::vector<double> Evaluator::Numbers(const v1::PoseLayout& layout, const std::string& target,
                                       double frame, Rounding& rounding) const {
  const model::Path path = Must(model::ParsePath(target));
  const auto listed = listed_.find(NameOf(path));
  const auto channels = listed == listed_.end() ? std::span<const Listed>() : listed->second;
  Property property = Find(path);
  const auto keys_it_apart = [&](const Listed& channel) {
    return channel.per_component && channel.path.role == path.role;
  };
  if (path.role != property.path.role && std::ranges::any_of(channels, keys_it_apart)) {
    property = {.path = path, .kind = Kind::kIdleRotation};
    std::vector<double> zeros(WidthOf(path.role));
    property.rest = path.role == Role::kQuaternion ? Turned(property, {}) : Value{zeros};
  }
  const Value value = ValueOf(property, frame, rounding);
  if (path.role != property.path.role) return ToNumbers(path.role, property.order, value);
  if (channels.empty() || !model::HasNames(channels.front().channel.kind())) return value.numbers;
  const auto& names = layout.names();
  return {static_cast<double>(std::ranges::find(names, value.name) - names.begin())};
}

std::vector<double> Evaluator::Evaluate(const v1::PoseLayout& layout, double frame,
                                        unsigned rounding_seed) const {
  Rounding rounding(rounding_seed);
  if (layout.format() != v1::POSE_FORMAT_PROPERTY_VALUES) return Matrices(frame, rounding);
  std::vector<double> numbers;
  for (const std::string& target : layout.targets()) {
    std::ranges::copy(Numbers(layout, target, frame, rounding), std::back_inserter(numbers));
  }
  return numbers;
}

}  // namespace pegbar::plain
