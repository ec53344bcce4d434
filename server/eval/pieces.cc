#include "server/eval/pieces.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace pegbar::eval {
namespace {

// The error in a value, relative to its size or to 1, below which a warp is not worth solving.
constexpr double kNegligibleWarp = 1e-6;

Cubic CoefficientsOf(const std::array<double, 4>& p) {
  return {p[0], 3 * (p[1] - p[0]), 3 * (p[0] - 2 * p[1] + p[2]), p[3] - p[0] + 3 * (p[1] - p[2])};
}

// The part from parameter `start` to `end`.
Cubic Restrict(const Cubic& cubic, double start, double end) {
  const auto& [c0, c1, c2, c3] = cubic;
  const double s = start;
  const double h = end - start;
  return {c0 + s * (c1 + s * (c2 + s * c3)), h * (c1 + s * (2 * c2 + 3 * s * c3)),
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

Segment::Segment(const curve::Key& from, const curve::Key& to)
    : start_(from.frame),
      end_(to.frame),
      value_{from.value},
      level_(&from == &to || from.interpolation == curve::Interpolation::kConstant),
      last_frame_(from.frame) {
  if (level_) return;
  if (from.interpolation == curve::Interpolation::kLinear) {
    value_[1] = double{to.value} - from.value;
    return;
  }
  const curve::Bezier bezier = curve::BezierBetween(from, to);
  value_ = CoefficientsOf(bezier.y);
  if (!IsEvenlyTimed(bezier)) warped_ = bezier;
}

double Segment::ParameterAt(double frame) {
  if (std::exchange(last_frame_, frame) != frame)
    last_parameter_ = frame == end_ ? 1 : curve::ParameterAt(*warped_, frame - start_);
  return last_parameter_;
}

CurvePiece Segment::Cut(double start, double end) {
  if (level_) return {.value = value_};
  const double length = end_ - start_;
  if (!warped_)
    return {.value = Restrict(value_, (start - start_) / length, (end - start_) / length)};
  const double s0 = ParameterAt(start);
  const double s1 = ParameterAt(end);
  Cubic warp = Restrict(CoefficientsOf(warped_->x), s0, s1);
  warp[0] = 0;
  for (double& coefficient : warp) coefficient /= end - start;
  return {Restrict(value_, s0, s1), warp};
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
