#include "server/eval/shutter.h"

#include <cmath>
#include <numbers>

#include "server/model/check.h"
#include "server/model/error.h"

namespace pegbar::eval {
namespace {

constexpr double kMostDegrees = 3'600;
constexpr int kMostSamples = 256;

// The share of the light that has come by `t`, from 0 to 1.
double LightBy(v1::ShutterShape shape, double t) {
  if (t > 0.5) return 1 - LightBy(shape, 1 - t);
  if (shape == v1::SHUTTER_SHAPE_TRIANGLE) return 2 * t * t;
  if (shape == v1::SHUTTER_SHAPE_TRAPEZOID) return (t < 0.25 ? 2 * t * t : t - 0.125) / 0.75;
  constexpr double kTurn = 2 * std::numbers::pi;
  return shape == v1::SHUTTER_SHAPE_COSINE ? t - std::sin(kTurn * t) / kTurn : t;
}

}  // namespace

absl::StatusOr<std::vector<ShutterSample>> SamplesOf(const v1::Shutter& shutter) {
  const double angle = shutter.has_angle_degrees() ? shutter.angle_degrees() : 180;
  const double phase = shutter.phase_degrees();
  if (std::isnan(angle) || angle < 0 || angle > kMostDegrees) {
    return model::InvalidValue("the shutter's angle is ", angle, "; it must be from 0 to ",
                               kMostDegrees, " degrees");
  }
  if (std::isnan(phase) || std::abs(phase) > kMostDegrees) {
    return model::InvalidValue("the shutter's phase is ", phase, "; it must be within ",
                               kMostDegrees, " degrees of 0");
  }
  RETURN_IF_ERROR(model::CheckEnum(shutter.shape(), v1::ShutterShape_MAX, "the shutter's shape"));
  const int count = shutter.sample_count() == 0 ? 8 : shutter.sample_count();
  if (count < 0)
    return model::InvalidValue("the count of shutter samples, ", count, ", is negative");
  if (count > kMostSamples)
    return model::LimitExceeded(count, " shutter samples are asked for; the limit is ",
                                kMostSamples);
  std::vector<ShutterSample> samples;
  samples.reserve(count);
  for (int i = 0; i < count; ++i) {
    samples.push_back({(phase + angle * ((i + 0.5) / count - 0.5)) / 360,
                       LightBy(shutter.shape(), (i + 1.0) / count) -
                           LightBy(shutter.shape(), (i + 0.0) / count)});
  }
  return samples;
}

}  // namespace pegbar::eval
