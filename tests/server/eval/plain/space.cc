#include "tests/server/eval/plain/space.h"

#include <cmath>

#include "tests/support/status.h"

namespace pegbar::plain {
namespace {

using Eigen::Affine3d;
using Eigen::AngleAxisd;
using Eigen::Quaterniond;
using Eigen::Translation3d;
using Eigen::Vector3d;
using model::Role;

double SizeOf(const Affine3d& change) { return change.linear().col(0).norm(); }

// With a w that is not negative.
Quaterniond TurnOf(const Affine3d& change) {
  Quaterniond turn = Quaterniond(Eigen::Matrix3d(change.linear() / SizeOf(change))).normalized();
  if (turn.w() < 0) turn.coeffs() *= -1;
  return turn;
}

// From the space of a joint's T · R · S to the skeleton's, with its ancestors at rest.
Affine3d SpaceOf(const Scope& scope, const v1::Joint& joint) {
  if (!joint.has_parent()) return OffsetOf(joint);
  const v1::Joint& parent = scope.joints->list[joint.parent()];
  const auto rest = [&](Role role) {
    return scope.Find(model::JointPath(parent.name()), role).rest;
  };
  return SpaceOf(scope, parent) *
         MatrixOf(rest(Role::kLocation), rest(Role::kQuaternion), rest(Role::kScale)) *
         OffsetOf(joint);
}

Vector3d UpOf(const Scope& scope, const v1::Placement& placement) {
  const v1::UpAxis axis = placement.up_axis() ? placement.up_axis() : scope.up_axis;
  return axis ? Vector3d::Unit(axis - v1::UP_AXIS_X) : Vector3d::UnitY();
}

Affine3d FixedPartOf(const v1::Placement& placement, const Vector3d& up) {
  Affine3d fixed(AngleAxisd(placement.heading(), up));
  if (const auto& q = placement.rotation(); !q.empty()) {
    fixed.rotate(Quaterniond(q[0], q[1], q[2], q[3]).normalized());
  }
  for (int c = 0; c < placement.location_size(); ++c) fixed(c, 3) = placement.location(c);
  return fixed;
}

}  // namespace

Property Scope::Find(std::string_view owner, Role role) const {
  return find(testing::Must(model::ParsePath(TransformPath(owner, role))));
}

Scope AtOwnRest(Scope scope) {
  scope.find = [find = scope.find, joints = scope.joints](const model::Path& path) {
    Property property = find(path);
    const v1::Joint* joint = path.moves_joint ? Bind(joints, path.joint) : nullptr;
    if (joint) property.rest = RestOf(*joint, property);
    return property;
  };
  return scope;
}

Value RestOf(const v1::Joint& joint, const Property& property) {
  const auto either = [](const auto& numbers, const std::vector<double>& otherwise) {
    return numbers.empty() ? otherwise : std::vector<double>(numbers.begin(), numbers.end());
  };
  if (property.path.role == Role::kLocation) return {either(joint.location(), {0, 0, 0})};
  if (property.path.role == Role::kScale) return {either(joint.scale(), {1, 1, 1})};
  Value rest{.turn =
                 ToTurn(Role::kQuaternion, property.order, either(joint.rotation(), {1, 0, 0, 0}))};
  rest.angles = Vector3d(ToNumbers(Role::kEuler, property.order, rest).data());
  return Turned(property, rest);
}

Affine3d OffsetOf(const v1::Joint& joint) {
  Affine3d offset = Affine3d::Identity();
  for (int i = 0; i < joint.offset_size(); ++i) offset(i / 4, i % 4) = joint.offset(i);
  return offset;
}

Affine3d MatrixOf(const Value& location, const Value& rotation, const Value& scale) {
  return Translation3d(Vector3d(location.numbers.data())) * rotation.turn *
         Eigen::Scaling(Vector3d(scale.numbers.data()));
}

Value Moved(const Property& property, const Affine3d& change, Value value) {
  if (property.kind == Kind::kRotation) {
    value.turn = TurnOf(change) * value.turn;
    return Turned(property, value);
  }
  Eigen::Map<Vector3d> numbers(value.numbers.data());
  if (property.path.role == Role::kLocation) numbers = change * Vector3d(numbers);
  if (property.path.role == Role::kScale) numbers *= SizeOf(change);
  return value;
}

std::optional<Affine3d> ConversionOf(const Source& source, const model::Path& inner) {
  const auto is_paired = [&](const v1::PathMapping& pair) {
    const bool moves_it =
        !pair.source_path().empty() && model::IsWithin(inner.property, pair.source_path());
    return moves_it || model::IsWithin(pair.path(), inner.Owner());
  };
  if (!inner.moves_joint || std::ranges::any_of(source.paths, is_paired)) return std::nullopt;
  const v1::Joint* from = Bind(source.joints, inner.joint);
  const v1::Joint* to = Bind(source.outer_joints, inner.joint);
  if (!from || !to || std::ranges::equal(from->offset(), to->offset())) return std::nullopt;
  return OffsetOf(*to).inverse() * OffsetOf(*from);
}

Affine3d PlacementOf(const Scope& scope, const Strip& strip, int repeats, const Motion& motion) {
  const v1::Placement& placement = strip.settings.placement();
  const v1::Joint* joint = PlacedJoint(scope.joints, placement);
  const Affine3d space = joint ? SpaceOf(scope, *joint) : Affine3d::Identity();
  const Vector3d up = UpOf(scope, placement);
  const Property location = scope.Find(PlacedOwner(scope.joints, placement), Role::kLocation);
  const Property rotation = scope.Find(PlacedOwner(scope.joints, placement), Role::kQuaternion);
  const auto footing = [&](double frame) -> Affine3d {
    const Vector3d position = space * Vector3d(motion(location.path, frame).numbers.data());
    const Quaterniond from_rest = TurnOf(space) * motion(rotation.path, frame).turn *
                                  (TurnOf(space) * rotation.rest.turn).conjugate();
    const double heading = 2 * std::atan2(from_rest.vec().dot(up), from_rest.w());
    return Affine3d(Translation3d(position - position.dot(up) * up) * AngleAxisd(heading, up));
  };
  double first = strip.settings.source_range().start();
  double last = strip.settings.source_range().end();
  if (strip.settings.reverse() && !strip.time) std::swap(first, last);

  Affine3d change = FixedPartOf(placement, up);
  if (placement.from_origin()) change = change * footing(first).inverse();
  if (placement.travel()) {
    const Affine3d stride = footing(last) * footing(first).inverse();
    for (int i = 0; i < std::abs(repeats); ++i) {
      change = change * (repeats > 0 ? stride : stride.inverse());
    }
  }
  return space.inverse() * change * space;
}

}  // namespace pegbar::plain
