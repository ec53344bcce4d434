#include "server/tools/motion/settings.h"

#include <cmath>

#include "server/model/check.h"
#include "server/model/limits.h"

namespace pegbar::tools {
namespace {

constexpr double kMaxCoordinate = 1e12;

absl::Status CheckNumbers(const Numbers& numbers, int count, std::string_view what) {
  if (numbers.size() != count)
    return model::InvalidValue(what, " has ", numbers.size(), " numbers, and needs ", count);
  for (const double number : numbers) {
    RETURN_IF_ERROR(
        CheckWithin(number, -kMaxCoordinate, kMaxCoordinate, model::Text("a number of ", what)));
  }
  return absl::OkStatus();
}

double Shaped(v1::FalloffShape shape, double x) {
  switch (shape) {
    case v1::FALLOFF_SHAPE_LINEAR:
      return x;
    case v1::FALLOFF_SHAPE_SHARP:
      return x * x;
    case v1::FALLOFF_SHAPE_ROUND:
      return std::sqrt(x * (2 - x));
    case v1::FALLOFF_SHAPE_CONSTANT:
      return 1;
    default:
      return x * x * (3 - 2 * x);
  }
}

}  // namespace

absl::Status CheckWithin(double value, double least, double most, std::string_view what) {
  if (value >= least && value <= most) return absl::OkStatus();
  return model::InvalidValue(what, " is ", value, "; it must be from ", least, " to ", most);
}

absl::Status CheckFrameWithin(double frame, const Motion& motion, std::string_view what) {
  if (frame >= motion.frames.front() && frame <= motion.frames.back()) return absl::OkStatus();
  return model::InvalidValue(what, ", ", frame, ", lies outside the range ", motion.frames.front(),
                             " to ", motion.frames.back());
}

absl::StatusOr<Eigen::Vector3d> VectorFrom(const Numbers& numbers, std::string_view what) {
  RETURN_IF_ERROR(CheckNumbers(numbers, 3, what));
  return Eigen::Vector3d(numbers[0], numbers[1], numbers[2]);
}

absl::StatusOr<std::optional<Eigen::Vector3d>> OptionalVectorFrom(const Numbers& numbers,
                                                                  std::string_view what) {
  if (numbers.empty()) return std::nullopt;
  ASSIGN_OR_RETURN(Eigen::Vector3d vector, VectorFrom(numbers, what));
  return vector;
}

absl::StatusOr<std::optional<Eigen::Quaterniond>> OptionalRotationFrom(const Numbers& numbers,
                                                                       std::string_view what) {
  if (numbers.empty()) return std::nullopt;
  RETURN_IF_ERROR(CheckNumbers(numbers, 4, what));
  const Eigen::Quaterniond rotation(numbers[0], numbers[1], numbers[2], numbers[3]);
  if (rotation.norm() > 0) return rotation.normalized();
  return model::InvalidValue(what, " is all zeros; no rotation is (1, 0, 0, 0)");
}

absl::StatusOr<std::vector<double>> FalloffWeights(const v1::Falloff& falloff, double frame,
                                                   const Motion& motion) {
  RETURN_IF_ERROR(CheckFrameWithin(frame, motion, "the frame"));
  RETURN_IF_ERROR(model::CheckEnum(falloff.shape(), v1::FalloffShape_MAX, "the falloff's shape"));
  const double usual = motion.frames_per_second / 2;
  const double before = falloff.has_before() ? falloff.before() : usual;
  const double after = falloff.has_after() ? falloff.after() : usual;
  for (const double length : {before, after})
    RETURN_IF_ERROR(CheckWithin(length, 0, model::kMaxFrame, "the falloff"));
  std::vector<double> weights;
  for (const double each : motion.frames) {
    const double away = std::abs(each - frame);
    const double length = each < frame ? before : after;
    if (away > length) {
      weights.push_back(0);
    } else {
      weights.push_back(away == 0 ? 1 : Shaped(falloff.shape(), 1 - away / length));
    }
  }
  return weights;
}

v1::Measurement& Measure(Plan& plan, const std::string& name, double value,
                         const std::string& unit) {
  v1::Measurement& measurement = *plan.result.add_measurements();
  measurement.set_name(name);
  measurement.set_value(value);
  measurement.set_unit(unit);
  return measurement;
}

}  // namespace pegbar::tools
