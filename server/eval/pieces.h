#ifndef PEGBAR_SERVER_EVAL_PIECES_H_
#define PEGBAR_SERVER_EVAL_PIECES_H_

#include <array>
#include <optional>

#include "server/curve/key.h"

// Cuts the segment between two keys into the pieces that the kernels evaluate. A piece runs from
// frame `start` to frame `end`, both within the segment, as u runs from 0 to 1.

namespace pegbar::eval {

// Coefficients from the constant up.
using Cubic = std::array<double, 4>;

struct CurvePiece {
  // In u, or if there is a warp in its parameter.
  Cubic value{};
  // u as a function of the parameter.
  std::optional<Cubic> warp;
};

// How many rounds of Newton's method undo a piece's warp, from s = u and kept from 0 to 1, so that
// its value is right to rounding. Nothing if that may take many, as beside a vertical tangent.
std::optional<int> RoundsToUnwarp(const CurvePiece& piece);

// `from` is constant, linear or Bézier.
CurvePiece CutCurve(const curve::Key& from, const curve::Key& to, double start, double end);

using Quaternion = std::array<double, 4>;

// The rotation at u is at · cos(u · angle) + velocity · sin(u · angle) / angle.
struct ArcPiece {
  Quaternion at{1, 0, 0, 0};
  Quaternion velocity{};
  double angle = 0;
};

// The shortest arc between unit quaternions, from one fraction of the way to another.
ArcPiece CutArc(const Quaternion& from, const Quaternion& to, double start, double end);

}  // namespace pegbar::eval

#endif  // PEGBAR_SERVER_EVAL_PIECES_H_
