#include "tests/server/eval/plain/evaluator.h"

#include "server/model/lookup.h"
#include "tests/server/eval/plain/mixer.h"
#include "tests/server/eval/plain/rig.h"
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

v1::Reference RigOf(const model::Snapshot& snapshot, const model::DataBlock& subject,
                    const std::string& slot) {
  const v1::DataBlock& settings = subject.settings();
  if (settings.has_animation()) return Must(FindSlot(subject, slot))->slot().rig();
  if (settings.object().has_rig()) return settings.object().rig();
  const model::Referent played = Must(Follow(snapshot, settings.assignment().animation()));
  return RigOf(played.snapshot, *played.block, settings.assignment().slot());
}

RigPose::Joint AtRest(const v1::Joint& joint) {
  std::vector<double> rest = {0, 0, 0, 1, 0, 0, 0, 1, 1, 1};
  std::ranges::copy(joint.location(), rest.begin());
  std::ranges::copy(joint.rotation(), rest.begin() + 3);
  std::ranges::copy(joint.scale(), rest.begin() + 7);
  Datum offset;
  offset.matrix = OffsetOf(joint);
  offset.scale = offset.matrix.linear().colwise().norm();
  offset.turn = offset.matrix.linear() * offset.scale.cwiseInverse().asDiagonal();
  return {.offset = offset, .rest = Datum::Of(rest)};
}

Role PosingRole(v1::RotationMode mode) {
  if (mode == v1::ROTATION_MODE_AXIS_ANGLE) return Role::kAxisAngle;
  return mode == v1::ROTATION_MODE_QUATERNION ? Role::kQuaternion : Role::kEuler;
}

}  // namespace

Evaluator::Evaluator(const model::Snapshot& snapshot, const v1::PoseQuery& query)
    : snapshot_(snapshot),
      subject_(Must(FindBlock(snapshot, query.subject(), v1::DATA_BLOCK_TYPE_UNSPECIFIED))),
      rig_(RigOf(snapshot, *subject_, query.slot())),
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

model::BlockPtr Evaluator::RigAt(double frame, Rounding& rounding) const {
  v1::Reference active = rig_;
  if (listed_.contains("rig")) {
    Property chooser = Find(Must(model::ParsePath("rig")));
    chooser.rest.name = rig_.data_block();
    const std::string chosen = ValueOf(chooser, frame, rounding).name;
    if (chosen != rig_.data_block()) (active = {}).set_data_block(chosen);
  }
  return active.data_block().empty() ? nullptr : Must(Follow(snapshot_, active)).block;
}

std::vector<double> Evaluator::Matrices(double frame, Rounding& rounding) const {
  const auto local = [&](const std::string& owner) {
    const auto value = [&](Role role) {
      return ValueOf(Find(Must(model::ParsePath(TransformPath(owner, role)))), frame, rounding);
    };
    return Datum(Datum::Of(value(Role::kLocation).numbers).vector(), value(Role::kQuaternion).turn,
                 Datum::Of(value(Role::kScale).numbers).vector());
  };
  const auto& joints = animation_.outer_joints->list;
  RigPose pose;
  pose.joints[""].local = local("");
  for (const v1::Joint& joint : joints) {
    RigPose::Joint& posed = pose.joints[joint.name()] = AtRest(joint);
    if (joint.has_parent()) posed.parent = joints[joint.parent()].name();
    posed.local = local(model::JointPath(joint.name()));
  }
  if (const model::BlockPtr rig = RigAt(frame, rounding)) {
    const auto read = [&](const std::string& path, std::vector<double> rest) {
      Property property = Find(Must(model::ParsePath(path)));
      property.rest = Stored(property.path, std::move(rest));
      return ValueOf(property, frame, rounding).numbers;
    };
    RunRig(rig->settings().rig(), read, rounding, pose);
  }
  std::vector<double> numbers;
  for (const v1::Joint& joint : joints) {
    const Eigen::Affine3d world = pose.World(joint.name()).matrix;
    for (int i = 0; i < 12; ++i) numbers.push_back(world(i / 4, i % 4));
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
