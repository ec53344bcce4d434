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

std::array<float, 4> Unkeyed(const Part& part, const Row* beneath, const Row* hints, int lane) {
  std::array<float, 4> values{};
  if (!beneath) {
    if (part.form == Form::kQuaternion) values[0] = 1;
    if (part.form == Form::kAxisAngle) values[2] = 1;
  } else if (part.form == Form::kEuler) {
    ReadEuler(beneath, hints, lane, part.order, values.data());
  } else if (part.form == Form::kAxisAngle) {
    ReadAxisAngle(beneath, lane, values.data());
  } else {
    for (int c = 0; c < 4; ++c) values[c] = beneath[c].lane[lane];
  }
  return values;
}

}  // namespace

void SampleExactly(std::span<const ExactCurve> curves, double frame, Row* out) {
  for (const ExactCurve& exact : curves) {
    const curve::Key& first = exact.window.keys.front();
    const curve::Key& last = exact.window.keys.back();
    const curve::MappedTime time =
        MapTime(exact.modifiers, {first.frame, first.value, last.frame, last.value}, frame);
    const double plain = ValueAt(exact.window, exact.extrapolation, time.frame);
    const auto value = static_cast<float>(MapValue(exact.modifiers, time, plain));
    out[exact.component].lane[exact.lane] =
        exact.round_to_integer ? std::floor(value + 0.5) : value;
  }
}

void CompleteRotations(const Part& part, const Row* beneath, const Row* euler_hints, Row* values) {
  for (int lane = 0; lane < kLanes; ++lane) {
    if ((part.partly_keyed >> lane & 1) == 0) continue;
    const std::array<float, 4> unkeyed = Unkeyed(part, beneath, euler_hints, lane);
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
