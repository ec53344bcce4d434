#include "server/eval/pieces.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "server/curve/bezier.h"

namespace pegbar::eval {
namespace {

// The error in a value, relative to its size or to 1, below which a warp is not worth solving.
constexpr double kNegligibleWarp = 1e-6;

// The part of a Bézier cubic from parameter `start` to `end`.
Cubic Restrict(const std::array<double, 4>& p, double start, double end) {
  const double c1 = 3 * (p[1] - p[0]);
  const double c2 = 3 * (p[0] - 2 * p[1] + p[2]);
  const double c3 = p[3] - p[0] + 3 * (p[1] - p[2]);
  const double s = start;
  const double h = end - start;
  return {p[0] + s * (c1 + s * (c2 + s * c3)), h * (c1 + s * (2 * c2 + 3 * s * c3)),
          h * h * (c2 + 3 * s * c3), h * h * h * c3};
}

// With handles at a third of the segment, as automatic ones are, time is linear in the parameter.
bool IsEvenlyTimed(const curve::Bezier& segment) {
  const auto& [x, y] = segment;
  const double third = x[3] / 3;
  const double misplaced = std::abs(x[1] - third) + std::abs(x[2] - 2 * third);
  const double rise =
      std::max({std::abs(y[1] - y[0]), std::abs(y[2] - y[1]), std::abs(y[3] - y[2])});
  const double size = std::max(1.0, std::min(std::abs(y[0]), std::abs(y[3])));
  // A handle has a weight of at most 4/9 in any point of the curve.
  return 4.0 / 9 * misplaced * rise / third <= kNegligibleWarp * size;
}

}  // namespace

CurvePiece CutCurve(const curve::Key& from, const curve::Key& to, double start, double end) {
  if (from.interpolation == curve::Interpolation::kConstant) return {.value = {from.value}};
  const double length = to.frame - from.frame;
  const double first = (start - from.frame) / length;
  const double last = (end - from.frame) / length;
  if (from.interpolation == curve::Interpolation::kLinear) {
    const double rise = double{to.value} - from.value;
    return {.value = {from.value + rise * first, rise * (last - first)}};
  }
  const curve::Bezier segment = curve::BezierBetween(from, to);
  if (IsEvenlyTimed(segment)) return {.value = Restrict(segment.y, first, last)};

  const double s0 = start == from.frame ? 0 : curve::ParameterAt(segment, start - from.frame);
  const double s1 = end == to.frame ? 1 : curve::ParameterAt(segment, end - from.frame);
  Cubic warp = Restrict(segment.x, s0, s1);
  warp[0] = 0;
  for (double& coefficient : warp) coefficient /= end - start;
  return {Restrict(segment.y, s0, s1), warp};
}

std::optional<int> RoundsToUnwarp(const CurvePiece& piece) {
  constexpr int kMostRounds = 6;
  constexpr double kRounding = 1e-7;
  const auto& [zero, c1, c2, c3] = *piece.warp;
  const Cubic& v = piece.value;
  const double turning = c3 > 0 ? std::clamp(-c2 / (3 * c3), 0.0, 1.0) : 1;
  const double least_slope = std::min(c1, c1 + turning * (2 * c2 + 3 * c3 * turning));
  if (least_slope < 0.05) return std::nullopt;
  const double bend = std::max(std::abs(2 * c2), std::abs(2 * c2 + 6 * c3)) / least_slope;
  const double rise = std::abs(v[1]) + 2 * std::abs(v[2]) + 3 * std::abs(v[3]);
  // A curve leaves its chord by at most an eighth of its second derivative.
  double error = bend / 8;
  for (int round = 1; round <= kMostRounds; ++round) {
    error *= error * bend / 2;
    if (error * rise <= kRounding * std::max(1.0, std::abs(v[0]))) return round;
  }
  return std::nullopt;
}

ArcPiece CutArc(const Quaternion& from, const Quaternion& to, double start, double end) {
  const double dot = std::inner_product(from.begin(), from.end(), to.begin(), 0.0);
  Quaternion across;  // At right angles to `from`, towards the nearer of `to` and its negative.
  for (int c = 0; c < 4; ++c) across[c] = std::copysign(1.0, dot) * (to[c] - dot * from[c]);
  const double sine =
      std::sqrt(std::inner_product(across.begin(), across.end(), across.begin(), 0.0));
  if (sine == 0) return {.at = from};
  const double angle = std::atan2(sine, std::abs(dot));
  const double along = std::cos(angle * start);
  const double away = std::sin(angle * start);
  ArcPiece piece{.angle = angle * (end - start)};
  for (int c = 0; c < 4; ++c) {
    piece.at[c] = along * from[c] + away * across[c] / sine;
    piece.velocity[c] = piece.angle * (along * across[c] / sine - away * from[c]);
  }
  return piece;
}

}  // namespace pegbar::eval
