#include "server/curve/easing.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace pegbar::curve {
namespace {

using std::numbers::pi;

Easing EasingOf(const Key& key) {
  if (key.easing != Easing::kAuto) return key.easing;
  const bool settles = key.interpolation == Interpolation::kBack ||
                       key.interpolation == Interpolation::kBounce ||
                       key.interpolation == Interpolation::kElastic;
  return settles ? Easing::kOut : Easing::kIn;
}

// A fall and three bounces, each a parabola, played backwards.
double BounceIn(double u) {
  const double v = 1 - u;
  const auto arc = [v](double middle, double height) {
    return height - 121.0 / 16 * (v - middle) * (v - middle);
  };
  if (v < 4.0 / 11) return arc(0, 1);
  if (v < 8.0 / 11) return arc(6.0 / 11, 1.0 / 4);
  if (v < 10.0 / 11) return arc(9.0 / 11, 1.0 / 16);
  return arc(21.0 / 22, 1.0 / 64);
}

// Goes from 0 to 1 as `u` does.
double EaseIn(Interpolation family, double back, double u) {
  switch (family) {
    case Interpolation::kSine:
      return 1 - std::cos(pi / 2 * u);
    case Interpolation::kQuad:
      return u * u;
    case Interpolation::kCubic:
      return u * u * u;
    case Interpolation::kQuart:
      return u * u * u * u;
    case Interpolation::kQuint:
      return u * u * u * u * u;
    case Interpolation::kExpo:
      return (std::exp2(10 * u) - 1) / 1023;
    case Interpolation::kCirc:
      return 1 - std::sqrt(1 - u * u);
    case Interpolation::kBack:
      return u * u * ((back + 1) * u - back);
    case Interpolation::kBounce:
      return BounceIn(u);
    default:
      return u;
  }
}

double Progress(const Key& key, double u) {
  const Easing easing = EasingOf(key);
  const double back = easing == Easing::kInOut ? key.back * 1.525 : key.back;
  const auto in = [&](double at) { return EaseIn(key.interpolation, back, at); };
  if (easing == Easing::kIn) return in(u);
  if (easing == Easing::kOut) return 1 - in(1 - u);
  return u < 0.5 ? in(2 * u) / 2 : 1 - in(2 - 2 * u) / 2;
}

// The oscillation of an elastic segment, which is -`change` at z = 0 and dies away towards z = -1.
double Wave(double amplitude, double period, double change, double width, double z) {
  double phase = period / 4;
  double gain = 0;
  if (amplitude > 0 && amplitude >= std::abs(change)) {
    phase = period * std::asin(change / amplitude) / (2 * pi);
    gain = amplitude;
  } else if (change != 0) {
    // The amplitude cannot span the change, so it takes over only within a quarter period.
    const double blend = std::min(1.0, std::abs(z * width) / phase);
    gain = change * std::lerp(1.0, amplitude / std::abs(change), blend);
  }
  return gain * std::exp2(10 * z) * std::sin(2 * pi * (z * width - phase) / period);
}

double ElasticValue(const Key& from, const Key& to, double u) {
  const Easing easing = EasingOf(from);
  const double width = to.frame - from.frame;
  const double period =
      from.period != 0 ? from.period : width * (easing == Easing::kInOut ? 0.45 : 0.3);
  const auto wave = [&](double z) {
    return Wave(from.amplitude, period, double{to.value} - from.value, width, z);
  };
  if (easing == Easing::kIn) return from.value - wave(u - 1);
  if (easing == Easing::kOut) return to.value + wave(-u);
  return u < 0.5 ? from.value - wave(2 * u - 1) / 2 : to.value + wave(1 - 2 * u) / 2;
}

}  // namespace

double EasedValue(const Key& from, const Key& to, double frame) {
  const double u = (frame - from.frame) / (to.frame - from.frame);
  if (from.interpolation == Interpolation::kElastic) return ElasticValue(from, to, u);
  return from.value + (double{to.value} - from.value) * Progress(from, u);
}

}  // namespace pegbar::curve
