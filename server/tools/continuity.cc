#include "server/tools/continuity.h"

#include <algorithm>
#include <numbers>

#include "server/curve/evaluate.h"
#include "server/model/error.h"
#include "server/model/key_tree.h"
#include "server/solve/rotation.h"

namespace pegbar::tools {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using model::Role;

// Puts the channel's components, before its modifiers, in their places: a column for each frame.
absl::Status ReadCurves(const model::Snapshot& snapshot, const model::Record& channel,
                        std::span<const double> frames, Eigen::Ref<MatrixXd> values) {
  const model::KeyTree tree(snapshot, channel);
  ASSIGN_OR_RETURN(const model::KeySpan within, tree.Find(frames.front(), frames.back()));
  ASSIGN_OR_RETURN(const model::KeyRun keys, tree.Read(tree.Widen(within, 2)));
  const auto beyond = static_cast<curve::Extrapolation>(channel.channel().extrapolation());
  for (int c = 0; c < keys.width(); ++c) {
    for (int i = 0; i < values.cols(); ++i) {
      values(channel.Component().value_or(c), i) =
          curve::ValueAt({keys.curve(c)}, beyond, frames[i]);
    }
  }
  return absl::OkStatus();
}

// The column from `first` to `last` that differs most from the one before it.
int LargestStep(const MatrixXd& values, int first, int last) {
  const int count = last - first + 1;
  int at = 0;
  (values.middleCols(first, count) - values.middleCols(first - 1, count))
      .colwise()
      .squaredNorm()
      .maxCoeff(&at);
  return first + at;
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

absl::Status JoinOldCurves(const model::Snapshot& snapshot,
                           std::span<const model::RecordPtr> channels, const v1::FrameRange& range,
                           solve::EulerOrder order, v1::Keys& samples) {
  const std::span<const double> frames(samples.frames().data(), samples.frames().size());
  const int count = samples.frames_size();
  const auto start =
      static_cast<int>(std::ranges::lower_bound(frames, range.start()) - frames.begin());
  const auto end = static_cast<int>(std::ranges::upper_bound(frames, range.end()) - frames.begin());
  if (start >= end) return absl::OkStatus();
  auto stored = Eigen::MatrixXf::Map(samples.mutable_values()->mutable_data(),
                                     samples.values_size() / count, count);
  MatrixXd values = stored.cast<double>();
  MatrixXd old = values;
  for (const model::RecordPtr& channel : channels)
    RETURN_IF_ERROR(ReadCurves(snapshot, *channel, frames, old));
  const Role role = channels.front()->path.role;
  const auto bring_near = [&](int i, const VectorXd& hint) {
    values.col(i) = NumbersNear(RotationOf(values.col(i), role, order), role, order, hint);
  };
  for (int i = 0; i < count; ++i) {
    if (i < start || i >= end) bring_near(i, old.col(i));
  }
  if (start > 0) bring_near(start, values.col(start - 1));
  if (end < count) bring_near(end - 1, values.col(end));
  constexpr double kJoined = 0.1;
  if ((values - stored.cast<double>()).isZero(kJoined)) return absl::OkStatus();
  const int split = start == 0 ? start : end == count ? end : LargestStep(old, start, end);
  for (int i = start; i < split; ++i) bring_near(i, values.col(i - 1));
  for (int i = end - 1; i >= split; --i) bring_near(i, values.col(i + 1));
  stored = values.cast<float>();
  return absl::OkStatus();
}

absl::StatusOr<VectorXd> Continuity::Next(const KeyTarget& target, const Goal& goal,
                                          v1::RotationMode mode, const VectorXd& value) {
  const std::vector<model::RecordPtr> channels = target.Channels(goal.stored.property);
  const auto [at, is_first] =
      last_.try_emplace(std::pair(target.address.strip(), goal.stored.property), value);
  VectorXd& last = at->second;
  for (size_t i = 0; is_first && i < channels.size(); ++i)
    RETURN_IF_ERROR(ReadCurves(snapshot_, *channels[i], {&target.frame, 1}, last));
  const v1::RotationMode own =
      channels.empty() ? goal.new_order : channels[0]->channel().euler_order();
  const solve::EulerOrder order =
      eval::EulerOrderOf(own == v1::ROTATION_MODE_UNSPECIFIED ? mode : own);
  const Role role = goal.stored.role;
  last = NumbersNear(RotationOf(value, role, order), role, order, last);
  return last;
}

}  // namespace pegbar::tools
