#include "server/tools/continuity.h"

#include <numbers>

#include "server/curve/evaluate.h"
#include "server/model/error.h"
#include "server/model/key_tree.h"
#include "server/solve/rotation.h"

namespace pegbar::tools {
namespace {

using Eigen::VectorXd;
using model::Role;

// Puts the channel's components at that frame, before its modifiers, in their places.
absl::Status ReadCurves(const model::Snapshot& snapshot, const model::Record& channel, double frame,
                        VectorXd& value) {
  const model::KeyTree tree(snapshot, channel);
  ASSIGN_OR_RETURN(const model::KeySpan on_frame, tree.Find(frame, frame));
  ASSIGN_OR_RETURN(const model::KeyRun keys, tree.Read(tree.Widen(on_frame, 2)));
  const auto beyond = static_cast<curve::Extrapolation>(channel.channel().extrapolation());
  for (int c = 0; c < keys.width(); ++c)
    value[channel.Component().value_or(c)] = curve::ValueAt({keys.curve(c)}, beyond, frame);
  return absl::OkStatus();
}

}  // namespace

Eigen::Quaterniond RotationOf(const Eigen::Ref<const VectorXd>& numbers, Role role,
                              solve::EulerOrder order) {
  if (role == Role::kEuler) return solve::FromEuler(numbers.head<3>(), order);
  if (role == Role::kAxisAngle) return solve::FromAxisAngle(numbers);
  return solve::Normalized({numbers[0], numbers[1], numbers[2], numbers[3]});
}

VectorXd NumbersNear(const Eigen::Quaterniond& rotation, Role role, solve::EulerOrder order,
                     const VectorXd& hint) {
  if (role == Role::kEuler) return solve::NearestEuler(rotation, order, hint);
  if (role == Role::kQuaternion) {
    const Eigen::Vector4d numbers(rotation.w(), rotation.x(), rotation.y(), rotation.z());
    return (numbers.dot(hint) < 0 ? -1.0 : 1.0) * numbers;
  }
  constexpr double kTurn = 2 * std::numbers::pi;
  Eigen::Vector4d numbers = solve::ToAxisAngle(rotation);
  if (numbers.tail<3>().dot(hint.tail<3>()) < 0) numbers = -numbers;
  numbers[0] += kTurn * std::round((hint[0] - numbers[0]) / kTurn);
  return numbers;
}

absl::StatusOr<VectorXd> Continuity::Next(const KeyTarget& target, const Goal& goal,
                                          v1::RotationMode mode, const VectorXd& value) {
  const std::vector<model::RecordPtr> channels = target.Channels(goal.stored.property);
  const auto [at, is_first] =
      last_.try_emplace(std::pair(target.address.strip(), goal.stored.property), value);
  VectorXd& last = at->second;
  for (size_t i = 0; is_first && i < channels.size(); ++i)
    RETURN_IF_ERROR(ReadCurves(snapshot_, *channels[i], target.frame, last));
  const v1::RotationMode own =
      channels.empty() ? goal.new_order : channels[0]->channel().euler_order();
  const solve::EulerOrder order =
      eval::EulerOrderOf(own == v1::ROTATION_MODE_UNSPECIFIED ? mode : own);
  const Role role = goal.stored.role;
  last = NumbersNear(RotationOf(value, role, order), role, order, last);
  return last;
}

}  // namespace pegbar::tools
