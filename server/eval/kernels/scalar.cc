#include "server/eval/kernels/scalar.h"

#include <cmath>

#include "server/curve/evaluate.h"
#include "server/solve/rotation.h"

namespace pegbar::eval {
namespace {

template <int kSize>
Eigen::Vector<double, kSize> Column(const Row* rows, int lane) {
  Eigen::Vector<double, kSize> column;
  for (int c = 0; c < kSize; ++c) column[c] = rows[c].lane[lane];
  return column;
}

Eigen::Quaterniond RotationIn(const Row* rows, int lane) {
  const Eigen::Vector4d q = Column<4>(rows, lane);
  return solve::Normalized({q[0], q[1], q[2], q[3]});
}

// One lane of a block's rotations as the numbers of that form. Null means no rotation.
std::array<float, 4> Written(Form form, solve::EulerOrder order, const Row* rotations, int lane) {
  std::array<float, 4> values{};
  if (!rotations) {
    if (form == Form::kQuaternion) values[0] = 1;
    if (form == Form::kAxisAngle) values[2] = 1;
  } else if (form == Form::kEuler) {
    ReadEuler(rotations, rotations + kRowsToHints, lane, order, values.data());
  } else if (form == Form::kAxisAngle) {
    ReadAxisAngle(rotations, lane, values.data());
  } else {
    for (int c = 0; c < 4; ++c) values[c] = rotations[c].lane[lane];
  }
  return values;
}

float MixNumber(MixMode mode, float b, float v, float w) {
  if (mode == MixMode::kReplace) return (b - b * w) + v * w;
  if (mode == MixMode::kMultiply) return b * ((1 - w) + v * w);
  return mode == MixMode::kSubtract ? b - v * w : b + v * w;
}

// Unlike a rotation, a zero quaternion counts as half a turn about X, as in Blender.
Eigen::Quaterniond UnitOf(const Eigen::Vector4d& q) {
  return q.isZero(0) ? Eigen::Quaterniond(0, 1, 0, 0) : solve::Normalized({q[0], q[1], q[2], q[3]});
}

void CombineQuaternion(const Part& part, const Row* values, int lane, float weight, float fade,
                       Row* rows) {
  Eigen::Vector4d keyed(1, 0, 0, 0);
  for (int c = 0; c < 4; ++c) {
    if (part.keyed[c] >> lane & 1) keyed[c] = values[c].lane[lane];
  }
  Eigen::Quaterniond power = UnitOf(keyed);
  const double angle = weight * std::atan2(power.vec().norm(), power.w());
  power.vec() = std::sin(angle) * power.vec().normalized();
  power.w() = std::cos(angle);
  const Eigen::Quaternionf mixed = (UnitOf(Column<4>(rows, lane)) * power).cast<float>();
  for (int c = 0; c < 4; ++c) {
    float& number = rows[c].lane[lane];
    number = MixNumber(MixMode::kReplace, number, c == 0 ? mixed.w() : mixed.vec()[c - 1], fade);
  }
}

}  // namespace

void MixByLane(const Part& part, const Row* values, MixMode mode, float weight, float fade,
               Row* rows) {
  const bool discrete = part.form == Form::kDiscrete;
  if (discrete && fade < 0.5F) return;
  if (mode == MixMode::kCombine && (part.form == Form::kArc || part.form == Form::kQuaternion)) {
    for (int lane = 0; lane < kLanes; ++lane) {
      const float w = weight * part.weights[0].lane[lane];
      if (w > 0) CombineQuaternion(part, values, lane, w, fade, rows);
    }
    return;
  }
  for (int c = 0; c < ComponentsOf(part.form); ++c) {
    for (int lane = 0; lane < kLanes; ++lane) {
      const float w = weight * part.weights[discrete ? c : 0].lane[lane];
      if (w == 0 || (part.keyed[c] >> lane & 1) == 0) continue;
      const float v = values[c].lane[lane];
      rows[c].lane[lane] = discrete ? v : MixNumber(mode, rows[c].lane[lane], v, w * fade);
    }
  }
}

void SplitByLane(const Tie& tie, Row* pose) {
  const Row* rotations = pose + tie.rotation_row;
  for (int lane = 0; lane < kLanes; ++lane) {
    if (tie.lanes.lane[lane] == 0 ||
        Column<4>(rotations, lane) == Column<4>(pose + tie.settled_row, lane)) {
      continue;
    }
    const std::array<float, 4> numbers = Written(tie.form, tie.order, rotations, lane);
    for (int c = 0; c < 4; ++c) {
      pose[tie.settled_row + c].lane[lane] = rotations[c].lane[lane];
      if (c < ComponentsOf(tie.form)) pose[tie.separate_row + c].lane[lane] = numbers[c];
    }
  }
}

void SampleExactly(std::span<const ExactCurve> curves, double frame, Row* out) {
  for (const ExactCurve& exact : curves) {
    const auto value = static_cast<float>(
        ModifiedValueAt(exact.window, exact.extrapolation, exact.modifiers, frame));
    out[exact.component].lane[exact.lane] =
        exact.round_to_integer ? std::floor(value + 0.5) : value;
  }
}

void CompleteRotations(const Part& part, const Row* beneath, Row* values) {
  for (int lane = 0; lane < kLanes; ++lane) {
    if ((part.partly_keyed >> lane & 1) == 0) continue;
    const std::array<float, 4> unkeyed = Written(part.form, part.order, beneath, lane);
    for (int c = 0; c < ComponentsOf(part.form); ++c) {
      if ((part.keyed[c] >> lane & 1) == 0) values[c].lane[lane] = unkeyed[c];
    }
  }
}

void AxisAnglesToQuaternions(Row* values) {
  for (int lane = 0; lane < kLanes; ++lane) {
    const Eigen::Quaternionf q = solve::FromAxisAngle(Column<4>(values, lane)).cast<float>();
    values[0].lane[lane] = q.w();
    for (int c = 0; c < 3; ++c) values[1 + c].lane[lane] = q.vec()[c];
  }
}

void ReadEuler(const Row* rotations, const Row* euler_hints, int lane, solve::EulerOrder order,
               float* out) {
  Eigen::Vector3f::Map(out) =
      solve::NearestEuler(RotationIn(rotations, lane), order, Column<3>(euler_hints, lane))
          .cast<float>();
}

void ReadAxisAngle(const Row* rotations, int lane, float* out) {
  Eigen::Vector4f::Map(out) = solve::ToAxisAngle(RotationIn(rotations, lane)).cast<float>();
}

}  // namespace pegbar::eval
