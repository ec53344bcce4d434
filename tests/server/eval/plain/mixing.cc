#include "tests/server/eval/plain/mixing.h"

#include <cmath>
#include <ranges>

namespace pegbar::plain {
namespace {

using Eigen::Quaterniond;
using model::Role;

bool TakesArc(const Property& property, bool per_component) {
  return property.kind == Kind::kRotation && !per_component;
}

double MixNumber(v1::MixMode mode, bool is_scale, double b, double v, double w) {
  switch (mode) {
    case v1::MIX_MODE_REPLACE:
      return b + w * (v - b);
    case v1::MIX_MODE_SUBTRACT:
      return b - w * v;
    case v1::MIX_MODE_MULTIPLY:
      return b * (1 + w * (v - 1));
    case v1::MIX_MODE_COMBINE:
      if (is_scale) return b * std::pow(std::abs(v), w) * (v < 0 && w >= 0.5 ? -1 : 1);
      return b + w * v;
    default:
      return b + w * v;
  }
}

// As Blender normalises a quaternion's numbers.
Quaterniond AsFactor(const Value& value) {
  return Eigen::Vector4d(value.numbers.data()).isZero(0) ? Quaterniond(0, 1, 0, 0) : value.turn;
}

// The long way round if its w is negative.
Quaterniond Power(const Quaterniond& turn, double exponent) {
  const double angle = 2 * std::atan2(turn.vec().norm(), turn.w());
  return Quaterniond(Eigen::AngleAxisd(exponent * angle, turn.vec().normalized()));
}

// As Replace does it, on the side of `to`.
Quaterniond Toward(const Quaterniond& from, const Quaterniond& to, double share) {
  return Slerp(to, from, 1 - share);
}

Value MixByArc(const Property& property, v1::MixMode mode, Value b, const Given& v, double w) {
  // Numbers that were written per component stay as they are unless the rotation changes.
  const Value start = Start(property, {mode}, b);
  const bool stays = mode == v1::MIX_MODE_REPLACE ? v.value.turn.coeffs() == b.turn.coeffs()
                                                  : v.value.turn.vec().isZero(0);
  if (stays && v.value.angles == start.angles) return b;
  if (mode == v1::MIX_MODE_REPLACE) {
    b.turn = Toward(b.turn, v.value.turn, w);
  } else {
    const Quaterniond power = Slerp(Quaterniond::Identity(), v.value.turn, w);
    b.turn *= mode == v1::MIX_MODE_SUBTRACT ? power.conjugate() : power;
  }
  if (mode == v1::MIX_MODE_MULTIPLY) mode = v1::MIX_MODE_ADD;
  for (int c = 0; c < 3; ++c) {
    if (v.has.angles[c]) b.angles[c] = MixNumber(mode, false, b.angles[c], v.value.angles[c], w);
  }
  return Turned(property, b);
}

double Total(std::span<const Weighted> parts, size_t component) {
  double total = 0;
  for (const Weighted& part : parts) total += part.weights[component];
  return total;
}

// Of equals, the last.
const Weighted& Heaviest(std::span<const Weighted> parts) {
  return *std::ranges::max_element(parts | std::views::reverse, {},
                                   [](const Weighted& part) { return part.weights[0]; });
}

// s + Σw(v − s) / max(1, Σw, least_divisor), of numbers and of angles, and of turns on s's side.
Value Sum(const Value& s, std::span<const Weighted> parts, double least_divisor) {
  Value sum = s;
  for (const auto& [v, weights] : parts) {
    const auto share = [&, &weights = weights](size_t c) {
      return weights[c] / std::max({1.0, Total(parts, c), least_divisor});
    };
    for (size_t c = 0; c < s.numbers.size(); ++c) {
      sum.numbers[c] += share(c) * (v.numbers[c] - s.numbers[c]);
    }
    const double side = s.turn.dot(v.turn) < 0 ? -1 : 1;
    sum.turn.coeffs() += share(0) * (side * v.turn.coeffs() - s.turn.coeffs());
    sum.angles += share(0) * (v.angles - s.angles);
  }
  sum.turn.normalize();
  return sum;
}

}  // namespace

Quaterniond Slerp(const Quaterniond& from, Quaterniond to, double share) {
  if (from.dot(to) < 0) to.coeffs() *= -1;
  return from.slerp(share, to);
}

Value Mix(const Property& property, Mixing mixing, Value beneath, const Given& given,
          const Weights& weights) {
  if (!given.has.any() || std::ranges::max(weights) == 0) return beneath;
  const Value before = beneath;
  if (property.kind == Kind::kDiscrete) return given.value;
  if (TakesArc(property, mixing.per_component)) {
    return MixByArc(property, mixing.mode, beneath, given, weights[0]);
  }
  if (property.path.role == Role::kQuaternion && mixing.mode == v1::MIX_MODE_COMBINE) {
    beneath.turn = AsFactor(beneath) * Power(AsFactor(given.value), weights[0]);
    return Turned(property, beneath);
  }
  for (size_t c = 0; c < weights.size(); ++c) {
    if (!given.has.numbers[c]) continue;
    beneath.numbers[c] = MixNumber(mixing.mode, property.path.role == Role::kScale,
                                   beneath.numbers[c], given.value.numbers[c], weights[c]);
  }
  return beneath.numbers == before.numbers ? before : Written(property, beneath);
}

Value Start(const Property& property, Mixing mixing, Value beneath) {
  if (mixing.mode == v1::MIX_MODE_REPLACE || property.kind == Kind::kDiscrete) return beneath;
  const bool combines = mixing.mode == v1::MIX_MODE_COMBINE;
  if (TakesArc(property, mixing.per_component) ||
      (combines && property.path.role == Role::kQuaternion)) {
    return Turned(property, {});
  }
  const bool is_product =
      mixing.mode == v1::MIX_MODE_MULTIPLY || (combines && property.path.role == Role::kScale);
  return Written(property, {.numbers = Weights(beneath.numbers.size(), is_product ? 1 : 0)});
}

Value DivideOut(const Property& property, bool per_component, Value value, const Value& reference) {
  if (property.kind == Kind::kDiscrete) return value;
  if (TakesArc(property, per_component) || property.path.role == Role::kQuaternion) {
    value.turn = reference.turn.conjugate() * value.turn;
    value.angles -= reference.angles;
    return Turned(property, value);
  }
  for (size_t c = 0; c < value.numbers.size(); ++c) {
    const double r = reference.numbers[c];
    double& v = value.numbers[c];
    if (property.path.role == Role::kScale) {
      v = r == 0 ? 1 : v / r;
    } else {
      v -= r;
    }
  }
  return Written(property, value);
}

Value CrossFade(const Property& property, bool per_component, const Value& beneath,
                std::span<const Weighted> strips) {
  if (Total(strips, 0) == 0) return beneath;
  if (property.kind == Kind::kDiscrete) {
    const Weighted& heaviest = Heaviest(strips);
    return 1 - Total(strips, 0) > heaviest.weights[0] ? beneath : heaviest.value;
  }
  Value result = Sum(beneath, strips, 0);
  if (!TakesArc(property, per_component)) return Written(property, result);
  double so_far = 0;
  for (const auto& [value, fades] : strips | std::views::reverse) {
    if (fades[0] == 0) continue;
    result.turn =
        so_far == 0 ? value.turn : Slerp(result.turn, value.turn, fades[0] / (so_far + fades[0]));
    so_far += fades[0];
  }
  if (so_far < 1) result.turn = Toward(beneath.turn, result.turn, so_far);
  return Turned(property, result);
}

Value Average(const Property& property, bool per_component, const Value& start,
              std::span<const Weighted> children, bool by_count) {
  if (property.kind == Kind::kDiscrete) {
    return Total(children, 0) > 0 ? Heaviest(children).value : start;
  }
  const Value sum = Sum(start, children, by_count ? static_cast<double>(children.size()) : 0);
  return TakesArc(property, per_component) ? Turned(property, sum) : Written(property, sum);
}

}  // namespace pegbar::plain
